#include "client/table/csv_doubts.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/table/csv_spelling.h"

namespace riffle::table {
namespace {

using Form = CsvField::Form;

// Reads the field at `index` as the end of its row, whole rows and the start of another.
HiddenRows ReadAsRows(const Grammar& grammar, const CsvRecord& record, size_t index,
                      std::span<const size_t> chosen) {
  const std::string_view field = record.fields[index].text;
  const size_t width = record.fields.size();
  // In a narrow table, an address of two lines can have the right shape by chance.
  constexpr size_t kWideTable = 4;
  bool has_shape = true;
  bool has_cells = false;
  HiddenRows found = HiddenRows::kNone;
  size_t column = index;
  for (size_t start = 0;; column = 0) {
    size_t end = grammar.Find(field, start, '\n');
    // Where its rows end in CRLF, MySQL leaves an LF as it is.
    while (grammar.dialect == Dialect::kMysql && record.ends_in_crlf &&
           field.substr(end).starts_with('\n')) {
      end = grammar.Find(field, end + 1, '\n');
    }
    if (start == 0 && end == field.size()) return HiddenRows::kNone;
    const std::string_view line = field.substr(start, end - start);
    for (const std::string_view piece : absl::StrSplit(line, grammar.delimiter)) {
      // In prose, a space follows the mark.
      has_cells |= piece.data() != line.data() && !piece.empty() && piece.front() != ' ';
      if (std::ranges::count(chosen, column++) == 0 || IsBlank(piece)) continue;
      const bool is_likely = piece.front() != ' ' && (width >= kWideTable || !ReadsAsWords(piece));
      found = std::max(found, is_likely ? HiddenRows::kLikely : HiddenRows::kPerhaps);
    }
    if (end == field.size()) break;
    has_shape &= column == width || (start > 0 && line.empty());
    start = SkipLineBreak(field, end);
  }
  if (has_shape && column == index + 1) return found;
  return has_cells ? HiddenRows::kPerhaps : HiddenRows::kNone;
}

// Returns whether each row of `text` is empty or has `width` sound cells. Unless
// `is_whole`, the last row may be cut short.
bool Fits(const Grammar& grammar, std::string_view text, size_t width, bool is_whole = true) {
  CsvRecord record;
  for (size_t next = 0; next < text.size();) {
    next = grammar.Parse(text, next, record);
    if (next == text.size() && !is_whole) break;
    const bool is_sound =
        std::ranges::count(record.fields, Form::kTextAfterQuote, &CsvField::form) == 0;
    if (!is_sound || (record.fields.size() != width && !grammar.IsEmpty(record))) return false;
  }
  return true;
}

CsvRecord FirstRecord(const Grammar& grammar, std::string_view text) {
  CsvRecord record;
  grammar.Parse(text, 0, record);
  return record;
}

}  // namespace

bool QuotesAreData(const Sample& enclosed, bool has_header, std::string_view top, bool is_whole) {
  if (enclosed.rows.empty()) return false;
  // MySQL encloses all the values of a column, or none. It writes no header.
  const std::vector<const Row*> rows = enclosed.DataRows(enclosed.rows.data() + has_header);
  for (size_t i = 0; !rows.empty() && i < rows[0]->fields.size(); ++i) {
    size_t quoted = 0;
    size_t nulls = 0;
    for (const Row* row : rows) {
      if (i >= row->fields.size()) break;
      const CsvField& field = row->fields[i];
      quoted += field.form == Form::kQuoted &&
                enclosed.grammar.Find(field.text, 0, '\n') == field.text.size();
      nulls += field.form == Form::kBare && (field.text == kDatabaseNull || field.text == "NULL");
    }
    if (quoted > 0 && quoted + nulls == rows.size()) return false;
  }
  const Grammar bare = {Dialect::kMysql, enclosed.grammar.delimiter, /*has_quotes=*/false};
  top.remove_prefix(enclosed.rows.front().offset);
  return (bare.delimiter == '\t' || absl::StrContains(top, '"')) &&
         Fits(bare, top, FirstRecord(bare, top).fields.size(), is_whole);
}

absl::Status FindRivals(std::string_view body, bool is_whole, bool trust_quotes,
                        CsvLayout& layout) {
  // No database ends its rows with CR alone.
  if (absl::StrContains(body, '\r') && !absl::StrContains(body, '\n')) return absl::OkStatus();
  for (const Dialect dialect : {Dialect::kMysql, Dialect::kPostgres, Dialect::kUnquoted}) {
    const Grammar rival = {dialect, layout.grammar.delimiter};
    // With no header, each dialect may find its own width.
    const size_t width =
        layout.header_keys.empty() ? FirstRecord(rival, body).fields.size() : layout.width;
    if ((trust_quotes && !rival.has_quotes) || !Fits(rival, body, width, is_whole)) continue;
    // Nor does one write "Doe, Jane" in every row, for two cells.
    const bool splits_quotes = !rival.has_quotes && width > layout.width &&
                               absl::StrContains(",;", rival.delimiter) &&
                               FirstRecord(layout.grammar, body).inner_line_breaks == 0;
    if (width != layout.width && !splits_quotes) {
      return Refusal("row ", layout.body_position.row + 1, ": ", kDisputed);
    }
    if (width == layout.width && width > 1) layout.rivals.push_back(rival);
  }
  return absl::OkStatus();
}

bool IsDisputed(const CsvLayout& layout, const CsvRecord& record) {
  const std::string_view text = record.text;
  const bool has_backslash = !layout.rivals.empty() && absl::StrContains(text, '\\');
  // A database would have escaped the comma in an address such as "Flat 4\nLeeds, UK".
  if (!has_backslash && (record.inner_line_breaks == 0 ||
                         (layout.grammar.delimiter == ',' && absl::StrContains(text, ", ")))) {
    return false;
  }
  return std::ranges::any_of(layout.rivals, [&](const Grammar& rival) {
    const std::vector<CsvField> fields = FirstRecord(rival, text).fields;
    if (std::ranges::equal(fields, record.fields, {}, &CsvField::end, &CsvField::end)) return false;
    // After an escaped line break, the next line could make up the missing cells.
    const bool may_go_on =
        rival.HasEscapes() && text.ends_with('\\') && fields.size() < layout.width;
    return may_go_on || Fits(rival, text, layout.width);
  });
}

HiddenRows FindHiddenRows(const Grammar& grammar, const CsvRecord& record,
                          std::span<const size_t> chosen) {
  const size_t width = record.fields.size();
  HiddenRows found = HiddenRows::kNone;
  for (size_t i = 0; i < width && record.inner_line_breaks > 0 && width > 1; ++i) {
    found = std::max(found, ReadAsRows(grammar, record, i, chosen));
  }
  return found;
}

bool ReadsAsWords(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  size_t letters = 0;
  size_t digits = 0;
  size_t word = 0;
  size_t longest_word = 0;
  for (const char c : text) {
    const bool is_letter = absl::ascii_isalpha(c) || !absl::ascii_isascii(c);
    letters += is_letter;
    digits += absl::ascii_isdigit(c);
    word = is_letter ? word + 1 : 0;
    longest_word = std::max(longest_word, word);
  }
  if (text.find(' ') == kNotFound && IsAscii(text)) {
    return digits == 0 && text.find('@') == kNotFound;
  }
  // An IBAN comes in groups of four.
  return letters >= digits || longest_word > 4;
}

}  // namespace riffle::table
