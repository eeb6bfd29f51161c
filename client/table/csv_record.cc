#include "client/table/csv_record.h"

#include <algorithm>

namespace riffle::table {
namespace {

// Bounds the memory that a record takes.
constexpr size_t kMaxFields = 1 << 20;

constexpr std::string_view kUnclosedQuote =
    "a quote opens a cell and is not closed; a quote within a quoted cell must be doubled, unless "
    "a database wrote the file (see --dialect)";

size_t FindClosingQuote(const Grammar& grammar, std::string_view text, size_t opening) {
  for (size_t at = opening + 1;; at += 2) {
    at = grammar.HasEscapes() ? text.find_first_of("\"\\", at) : text.find('"', at);
    if (at == kNotFound || (text[at] == '"' && !text.substr(at + 1).starts_with('"'))) return at;
  }
}

size_t CountLineBreaks(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = FindLineBreak(text, at)) != kNotFound; at = SkipLineBreak(text, at)) {
    ++count;
  }
  return count;
}

// Fills in the field that starts at `start` and has a quote at `opening`, and returns its end.
size_t ParseQuotedField(const Grammar& grammar, std::string_view text, size_t start, size_t opening,
                        CsvRecord& record) {
  const size_t closing = std::min(FindClosingQuote(grammar, text, opening), text.size());
  const std::string_view inside = text.substr(opening + 1, closing - opening - 1);
  const size_t line_breaks = CountLineBreaks(inside);
  record.inner_line_breaks += line_breaks;
  const size_t end = grammar.Find(text, closing + 1, grammar.delimiter);
  if (closing < text.size() && IsBlank(text.substr(closing + 1, end - closing - 1))) {
    record.fields.push_back({inside, text.data() + end, CsvField::Form::kQuoted});
  } else {
    // On a later line, what seems to close the quote is the start of another.
    if (closing == text.size() || line_breaks > 0) record.problem = kUnclosedQuote;
    record.fields.push_back(
        {text.substr(start, end - start), text.data() + end, CsvField::Form::kTextAfterQuote});
  }
  return end;
}

}  // namespace

size_t CsvRecord::CountFilled() const {
  return std::ranges::count_if(fields, [](const CsvField& field) { return !IsBlank(field.text); });
}

size_t Grammar::Find(std::string_view text, size_t at, char stop) const {
  for (; (at = FindControlOr(text, at, stop, '\\')) < text.size(); ++at) {
    const char c = text[at];
    if (c == stop || c == '\n') return at;
    // MySQL leaves a CR in a value as it is.
    if (c == '\r' && (dialect != Dialect::kMysql || text.substr(at).starts_with("\r\n"))) return at;
    if (c == '\\' && HasEscapes()) ++at;
  }
  return text.size();
}

size_t Grammar::Parse(std::string_view text, size_t start, CsvRecord& record) const {
  record.fields.clear();
  record.inner_line_breaks = 0;
  record.problem = {};
  size_t end;
  for (size_t field = start;; field = end + 1) {
    if (record.fields.size() == kMaxFields) {
      record.problem = "the row has more than a million cells";
      record.fields.pop_back();
    }
    size_t first = field;
    while (first < text.size() && text[first] == ' ') ++first;
    if (has_quotes && first < text.size() && text[first] == '"') {
      end = ParseQuotedField(*this, text, field, first, record);
    } else {
      end = Find(text, first, delimiter);
      record.fields.push_back({{text.data() + field, end - field}, text.data() + end});
    }
    if (end == text.size() || text[end] != delimiter) break;
  }
  record.text = text.substr(start, end - start);
  record.ends_in_crlf = text.substr(end).starts_with("\r\n");
  if (HasEscapes()) record.inner_line_breaks = std::ranges::count(record.text, '\n');
  return SkipLineBreak(text, end);
}

size_t Grammar::FindCut(std::string_view text, size_t at_least) const {
  if (dialect != Dialect::kCsv) {
    size_t end = 0;
    for (CsvRecord record; end < std::min(at_least, text.size());) end = Parse(text, end, record);
    return end < text.size() ? end : kNotFound;
  }
  // One thread cuts for all, so this looks only at quotes until it nears `at_least`.
  for (size_t outside = 0;;) {
    size_t quote = std::min(text.find('"', outside), text.size());
    if (quote >= at_least) {
      const size_t at = FindLineBreak(text.substr(0, quote), std::max(outside, at_least - 1));
      if (at != kNotFound) return CutAfterLineBreak(text, at);
    }
    if (quote == text.size()) return kNotFound;
    const size_t before = text.substr(0, quote).find_last_not_of(' ');
    if (before == kNotFound || text[before] == delimiter || text[before] == '\n' ||
        text[before] == '\r') {
      quote = FindClosingQuote(*this, text, quote);
      if (quote == kNotFound) return kNotFound;
    }
    outside = quote + 1;
  }
}

}  // namespace riffle::table
