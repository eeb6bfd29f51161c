#include "client/table/csv.h"

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/table/csv_header.h"
#include "client/table/csv_record.h"
#include "client/table/text.h"

namespace riffle::table {
namespace {

// What PostgreSQL and MySQL write for a null.
constexpr std::string_view kDatabaseNull = "\\N";

bool StartsFormula(std::string_view text) {
  const char c = text.front();
  return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r';
}

// Exports write ="007" to keep a spreadsheet from reading a number.
bool IsTextFormula(std::string_view text) {
  return text.size() > 2 && text[0] == '=' && text[1] == '"' &&
         text.find('"', 2) == text.size() - 1;
}

std::string_view ValueOf(const CsvField& field, ParsedChunk& out) {
  return field.HasDoubledQuotes() ? out.Keep(field.Value()) : field.text;
}

class CsvSyntax : public Syntax {
 public:
  CsvSyntax(const Options& options, CsvLayout layout)
      : options_(options),
        layout_(std::move(layout)),
        left_to_right_(options.columns.size()),
        empty_row_(layout_.width - 1, layout_.delimiter) {
    std::iota(left_to_right_.begin(), left_to_right_.end(), 0);
    std::ranges::sort(left_to_right_, {}, [&](size_t column) { return layout_.chosen[column]; });
    for (const std::string& key : layout_.header_keys) {
      if (key.empty()) continue;
      header_keys_.insert(key);
      header_initials_.set(static_cast<uint8_t>(key.front()));
    }
  }

  size_t FindCut(std::string_view text, size_t at_least) const override {
    return FindCsvCut(text, at_least, layout_.delimiter);
  }

  void Parse(std::string_view chunk, ParsedChunk& out) const override {
    CsvRecord record;
    for (size_t next = 0; next < chunk.size() && !out.fatal;) {
      next = ParseCsvRecord(chunk, next, layout_.delimiter, record);
      AddRecord(record, out);
      out.end = out.end + Position{1, 1 + record.quoted_line_breaks};
    }
  }

  std::string_view Spell(const ParsedChunk& /*parsed*/, const Slot& slot, std::string_view result,
                         std::string& out) const override {
    const bool is_negative_number = result.size() > 1 && result[0] == '-' &&
                                    std::ranges::all_of(result.substr(1), absl::ascii_isdigit);
    if (StartsFormula(result) && !StartsFormula(slot.cell.value) && !is_negative_number) {
      return "the result would start a spreadsheet formula";
    }
    // Such a row would be skipped on the way back.
    if (slot.is_in_headerlike_row &&
        HeaderKey(result) == layout_.header_keys[layout_.chosen[slot.cell.column]]) {
      return "the result would make its row read as the header";
    }
    if (slot.is_quoted) {
      for (size_t quote; (quote = result.find('"')) != kNotFound; result.remove_prefix(quote + 1)) {
        out.append(result.substr(0, quote + 1)).push_back('"');
      }
    } else if (NeedsQuotes(result)) {
      return "the result would need quotes, and the cell has none";
    }
    out.append(result);
    return {};
  }

  std::string_view Blank(const Slot& slot) const override {
    return slot.cell.column == kWholeRow ? empty_row_ : std::string_view();
  }

  std::string Locate(Position position, size_t column) const override {
    position = position + layout_.body_position;
    std::string place = absl::StrCat("row ", position.row + 1);
    if (position.line != position.row) absl::StrAppend(&place, " (line ", position.line + 1, ")");
    if (column != kWholeRow) {
      absl::StrAppend(&place, ", column ", Quoted(options_.columns[column].name));
    }
    return place;
  }

 private:
  enum class HeaderLikeness { kNone, kSame, kRearranged };

  bool NeedsQuotes(std::string_view text) const {
    if (FindFieldEnd(text, 0, layout_.delimiter) < text.size()) return true;
    return text[text.find_first_not_of(' ')] == '"' || text == kDatabaseNull || IsTextFormula(text);
  }

  // Files that were joined end to end repeat their header.
  HeaderLikeness CompareWithHeader(const CsvRecord& record) const {
    const size_t probe = layout_.chosen.front();
    // Under a single header, a value or a token could be mistaken for it.
    if (header_keys_.size() < 2 || probe >= record.fields.size()) return HeaderLikeness::kNone;
    const std::string_view text = record.fields[probe].text;
    if (text.empty()) return HeaderLikeness::kNone;
    const uint8_t initial = absl::ascii_tolower(text.front());
    if ((absl::ascii_isalnum(initial) && !header_initials_[initial]) ||
        !header_keys_.contains(HeaderKey(text))) {
      return HeaderLikeness::kNone;
    }
    std::vector<std::string> keys;
    keys.reserve(record.fields.size());
    for (const CsvField& field : record.fields) keys.push_back(HeaderKey(field.text));
    if (keys == layout_.header_keys) return HeaderLikeness::kSame;
    const std::string& chosen = layout_.header_keys[probe];
    const bool has_moved = keys[probe] != chosen && std::ranges::count(keys, chosen) > 0;
    return has_moved ? HeaderLikeness::kRearranged : HeaderLikeness::kNone;
  }

  bool OtherCellsMatchHeader(const CsvRecord& record) const {
    // Several results will not all hit their headers, and a lone column has no repeated header.
    if (layout_.chosen.size() != 1 || record.fields.size() == 1) return false;
    if (record.fields.size() != layout_.header_keys.size()) return false;
    for (size_t i = 0; i < record.fields.size(); ++i) {
      if (std::ranges::count(layout_.chosen, i) == 0 &&
          HeaderKey(record.fields[i].text) != layout_.header_keys[i]) {
        return false;
      }
    }
    return true;
  }

  // In a row of the wrong width, a chosen value could be in any cell.
  std::string_view ProblemWithShape(const CsvRecord& record, ParsedChunk& out) const {
    const size_t size = record.fields.size();
    const size_t headers = layout_.header_keys.size();
    const bool fills_spare = headers > 0 && size > headers && !IsBlank(record.fields.back().text);
    if (size != layout_.width || fills_spare) {
      const size_t expected = size == layout_.width ? headers : layout_.width;
      return out.Keep(absl::StrCat(
          "the row has ", size, size == 1 ? " cell" : " cells", " where the table has ", expected,
          ", so its values may be in the wrong columns",
          size > expected ? "; a cell that holds the delimiter needs quotes" : ""));
    }
    const bool hides_rows =
        !options_.trust_quotes && HidesRows(record, layout_.delimiter, layout_.chosen);
    return hides_rows ? kHiddenRows : std::string_view();
  }

  void AddRecord(const CsvRecord& record, ParsedChunk& out) const {
    if (record.has_unclosed_quote) {
      out.fatal = {out.end, kWholeRow, std::string(kUnclosedQuote)};
      return;
    }
    if (IsBlank(record.fields.front().text) && record.CountFilled() == 0) return;
    const HeaderLikeness likeness = CompareWithHeader(record);
    if (likeness == HeaderLikeness::kRearranged) {
      out.fatal = {out.end, kWholeRow, "another header starts here, with its columns moved"};
    }
    if (likeness != HeaderLikeness::kNone) return;

    ++out.rows;
    if (const std::string_view problem = ProblemWithShape(record, out); !problem.empty()) {
      out.slots.push_back({record.text, false, {.column = kWholeRow}, out.end, problem});
      return;
    }
    const size_t first_slot = out.slots.size();
    for (const size_t column : left_to_right_) {
      AddCell(record.fields[layout_.chosen[column]], column, out);
    }
    if (OtherCellsMatchHeader(record)) {
      for (Slot& slot : std::span(out.slots).subspan(first_slot)) slot.is_in_headerlike_row = true;
    }
    if (!layout_.tweak && !layout_.version) return;
    const auto setting = [&](std::optional<size_t> field) -> std::string_view {
      if (!field || record.fields[*field].text == kDatabaseNull) return {};
      return absl::StripAsciiWhitespace(ValueOf(record.fields[*field], out));
    };
    SetTweakAndVersion(options_, setting(layout_.tweak), setting(layout_.version),
                       std::span(out.slots).subspan(first_slot));
    if (layout_.version && options_.new_key_version != 0) {
      AddVersionSlot(absl::StripAsciiWhitespace(record.fields[*layout_.version].text), out.slots);
    }
  }

  static void AddCell(CsvField field, size_t column, ParsedChunk& out) {
    const bool is_bare = field.form == CsvField::Form::kBare;
    if (is_bare && IsTextFormula(field.text)) {
      field.text = field.text.substr(2, field.text.size() - 3);
    }
    if (IsBlank(field.text) || (is_bare && field.text == kDatabaseNull)) {
      ++out.empty;
      return;
    }
    Slot& slot = out.slots.emplace_back();
    slot.source = field.text;
    slot.is_quoted = field.form == CsvField::Form::kQuoted;
    slot.cell.value = ValueOf(field, out);
    slot.cell.column = column;
    slot.position = out.end;
    if (!is_bare && !slot.is_quoted) slot.problem = "text follows the cell's closing quote";
  }

  const Options& options_;
  const CsvLayout layout_;
  std::vector<size_t> left_to_right_;
  const std::string empty_row_;
  absl::flat_hash_set<std::string> header_keys_;
  std::bitset<256> header_initials_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Syntax>> NewCsvSyntax(const Options& options, CsvLayout layout) {
  for (const Column& column : options.columns) {
    if (column.traits.may_start_formula) {
      return UnfitProfile(column,
                          "a result could start with =, +, - or @, which a spreadsheet "
                          "runs as a formula");
    }
    for (const char c : column.traits.new_punctuation) {
      if (c != layout.delimiter && c != '"' && c != '\n' && c != '\r') continue;
      return UnfitProfile(column, absl::StrCat("a result could gain the character ",
                                               Printable({&c, 1}), " and so need quotes"));
    }
  }
  return std::make_unique<CsvSyntax>(options, std::move(layout));
}

}  // namespace riffle::table
