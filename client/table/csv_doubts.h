#ifndef RIFFLE_CLIENT_TABLE_CSV_DOUBTS_H_
#define RIFFLE_CLIENT_TABLE_CSV_DOUBTS_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "client/table/csv_header.h"
#include "client/table/csv_layout.h"

// Finds text that could be read in another way, which would leave plaintext behind.
namespace riffle::table {

// QuotesAreData returns whether MySQL wrote a file without ENCLOSED BY. `enclosed` is its
// `top`, read as if with it.
bool QuotesAreData(const Sample& enclosed, bool has_header, std::string_view top, bool is_whole);

// FindRivals sets the rivals of `layout`, from the start of its `body`. It refuses a file
// to which one of them gives another width.
absl::Status FindRivals(std::string_view body, bool is_whole, bool trust_quotes, CsvLayout& layout);

// IsDisputed returns whether a rival fits `record`, and ends its rows or cells elsewhere.
bool IsDisputed(const CsvLayout& layout, const CsvRecord& record);

inline constexpr std::string_view kDisputed =
    "its rows or cells end in one place if the file is CSV, and in another if a database wrote it; "
    "say which with --dialect";

enum class HiddenRows { kNone, kPerhaps, kLikely };

// FindHiddenRows returns whether a quoted field of `record` looks like rows of the same
// table between two stray quotes, with values in the `chosen` columns.
HiddenRows FindHiddenRows(const Grammar& grammar, const CsvRecord& record,
                          std::span<const size_t> chosen);

inline constexpr std::string_view kHiddenRows =
    "a quoted cell holds lines that look like rows, which would stay in the clear; remove its "
    "quotes if they are strays, or give --dialect if a database wrote the file";

// ReadsAsWords returns whether `text` is more like a title than like a number, an
// identifier or an email address.
bool ReadsAsWords(std::string_view text);

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_CSV_DOUBTS_H_
