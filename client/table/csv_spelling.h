#ifndef RIFFLE_CLIENT_TABLE_CSV_SPELLING_H_
#define RIFFLE_CLIENT_TABLE_CSV_SPELLING_H_

#include <string>
#include <string_view>

#include "client/table/csv_record.h"

// From a field's text to its value and back: doubled quotes, and the databases' escapes.
namespace riffle::table {

// What PostgreSQL and MySQL write for a null.
inline constexpr std::string_view kDatabaseNull = "\\N";

std::string Unescape(const Grammar& grammar, const CsvField& field);

// SpellLike returns the text for `value` in a field like `model`, with the model's escapes
// and any more that the dialect needs. It adds no enclosing quotes.
std::string SpellLike(const Grammar& grammar, const CsvField& model, std::string_view value);

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_CSV_SPELLING_H_
