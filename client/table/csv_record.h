#ifndef RIFFLE_CLIENT_TABLE_CSV_RECORD_H_
#define RIFFLE_CLIENT_TABLE_CSV_RECORD_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/table/text.h"

// The records of RFC 4180, as spreadsheets read them: any line break ends one, and
// a quote is special only at the start of a field, where spaces may come before it.
namespace riffle::table {

struct CsvField {
  enum class Form { kBare, kQuoted, kTextAfterQuote };

  // For kQuoted, what is between the quotes. Otherwise the whole field.
  std::string_view text;
  Form form = Form::kBare;

  bool HasDoubledQuotes() const { return form == Form::kQuoted && text.find('"') != kNotFound; }
  std::string Value() const;
};

struct CsvRecord {
  std::vector<CsvField> fields;
  // Without its last line break.
  std::string_view text;
  size_t quoted_line_breaks = 0;
  // If so, nothing from the last field on can be trusted.
  bool has_unclosed_quote = false;

  size_t CountFilled() const;
};

inline bool EndsField(char c, char delimiter) { return c == delimiter || c == '\n' || c == '\r'; }

// FindFieldEnd returns where an unquoted field that includes `from` ends.
inline size_t FindFieldEnd(std::string_view text, size_t from, char delimiter) {
  while (true) {
    from = FindControlOr(text, from, delimiter, delimiter);
    if (from == text.size() || EndsField(text[from], delimiter)) return from;
    ++from;
  }
}

// ParseCsvRecord reads the record at `start`, and returns where the next one starts.
size_t ParseCsvRecord(std::string_view text, size_t start, char delimiter, CsvRecord& record);

// FindCsvCut is Syntax::FindCut. It looks only at quotes until it nears `at_least`.
size_t FindCsvCut(std::string_view text, size_t at_least, char delimiter);

// HidesRows returns whether a quoted field of `record` looks like rows of the same
// table between two stray quotes, with values in the `chosen` columns.
bool HidesRows(const CsvRecord& record, char delimiter, std::span<const size_t> chosen);

// ReadsAsWords returns whether `text` is more like a title than like a number, an
// identifier or an email address.
bool ReadsAsWords(std::string_view text);

// The problems of a record with `has_unclosed_quote`, and of one that HidesRows.
inline constexpr std::string_view kUnclosedQuote =
    "a quote opens a cell and is not closed; a quote within a quoted cell must be doubled";
inline constexpr std::string_view kHiddenRows =
    "a quoted cell holds lines that look like rows, as if its quotes were strays, and they "
    "would stay in the clear; if it is one cell, give --trust-quotes";

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_CSV_RECORD_H_
