#include "client/table/csv_record.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/table/text.h"

namespace riffle::table {
namespace {

size_t FindClosingQuote(std::string_view text, size_t opening) {
  size_t quote = text.find('"', opening + 1);
  while (quote != kNotFound && quote + 1 < text.size() && text[quote + 1] == '"') {
    quote = text.find('"', quote + 2);
  }
  return quote;
}

size_t CountLineBreaks(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = FindControlOr(text, at, '\n', '\n')) < text.size();) {
    count += text[at] == '\r' || text[at] == '\n';
    at = SkipLineBreak(text, at);
  }
  return count;
}

// Returns the end of the field that starts at `start` and has a quote at `opening`.
size_t ParseQuotedField(std::string_view text, size_t start, size_t opening, char delimiter,
                        CsvRecord& record) {
  const size_t closing = FindClosingQuote(text, opening);
  if (closing == kNotFound) {
    record.has_unclosed_quote = true;
    record.fields.push_back({text.substr(start), CsvField::Form::kTextAfterQuote});
    return text.size();
  }
  const std::string_view inside = text.substr(opening + 1, closing - opening - 1);
  const size_t line_breaks = CountLineBreaks(inside);
  record.quoted_line_breaks += line_breaks;
  const size_t end = FindFieldEnd(text, closing + 1, delimiter);
  if (IsBlank(text.substr(closing + 1, end - closing - 1))) {
    record.fields.push_back({inside, CsvField::Form::kQuoted});
  } else {
    // On a later line, what seems to close the quote is the start of another.
    if (line_breaks > 0) record.has_unclosed_quote = true;
    record.fields.push_back({text.substr(start, end - start), CsvField::Form::kTextAfterQuote});
  }
  return end;
}

// Reads the field at `index` as the end of its row, whole rows and the start of another.
bool FieldHidesRows(std::string_view field, size_t index, size_t width, char delimiter,
                    std::span<const size_t> chosen) {
  // In a narrow table, an address of two lines can have the right shape by chance.
  constexpr size_t kWideTable = 4;
  bool has_value = false;
  size_t column = index;
  for (size_t start = 0;; column = 0) {
    const size_t end = FindLineBreak(field, start);
    const std::string_view line = field.substr(start, end - start);
    for (const std::string_view piece : absl::StrSplit(line, delimiter)) {
      if (std::ranges::count(chosen, column++) == 0 || IsBlank(piece)) continue;
      has_value |= piece.front() != ' ' && (width >= kWideTable || !ReadsAsWords(piece));
    }
    if (end == kNotFound) return start > 0 && column == index + 1 && has_value;
    if (column != width && (start == 0 || !line.empty())) return false;
    start = SkipLineBreak(field, end);
  }
}

}  // namespace

std::string CsvField::Value() const {
  return HasDoubledQuotes() ? absl::StrReplaceAll(text, {{"\"\"", "\""}}) : std::string(text);
}

size_t CsvRecord::CountFilled() const {
  return std::ranges::count_if(fields, [](const CsvField& field) { return !IsBlank(field.text); });
}

size_t ParseCsvRecord(std::string_view text, size_t start, char delimiter, CsvRecord& record) {
  record.fields.clear();
  record.quoted_line_breaks = 0;
  record.has_unclosed_quote = false;
  size_t end;
  for (size_t field = start;; field = end + 1) {
    size_t first = field;
    while (first < text.size() && text[first] == ' ') ++first;
    if (first < text.size() && text[first] == '"') {
      end = ParseQuotedField(text, field, first, delimiter, record);
    } else {
      end = FindFieldEnd(text, first, delimiter);
      record.fields.emplace_back().text = {text.data() + field, end - field};
    }
    if (end == text.size() || text[end] != delimiter) break;
  }
  record.text = text.substr(start, end - start);
  return SkipLineBreak(text, end);
}

size_t FindCsvCut(std::string_view text, size_t at_least, char delimiter) {
  for (size_t outside = 0;;) {
    size_t quote = std::min(text.find('"', outside), text.size());
    if (quote >= at_least) {
      const size_t at = FindLineBreak(text.substr(0, quote), std::max(outside, at_least - 1));
      if (at != kNotFound) return CutAfterLineBreak(text, at);
    }
    if (quote == text.size()) return kNotFound;
    const size_t before = text.substr(0, quote).find_last_not_of(' ');
    if (before == kNotFound || EndsField(text[before], delimiter)) {
      quote = FindClosingQuote(text, quote);
      if (quote == kNotFound) return kNotFound;
    }
    outside = quote + 1;
  }
}

bool HidesRows(const CsvRecord& record, char delimiter, std::span<const size_t> chosen) {
  const size_t width = record.fields.size();
  if (record.quoted_line_breaks == 0 || width == 1) return false;
  for (size_t i = 0; i < width; ++i) {
    if (FieldHidesRows(record.fields[i].text, i, width, delimiter, chosen)) return true;
  }
  return false;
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
