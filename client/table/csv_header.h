#ifndef RIFFLE_CLIENT_TABLE_CSV_HEADER_H_
#define RIFFLE_CLIENT_TABLE_CSV_HEADER_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/table/csv_record.h"
#include "client/table/syntax.h"

// Matches the names of chosen columns, such as "ssn", "ssn#2" and "#3", with a file's headers.
namespace riffle::table {

struct Row : CsvRecord {
  size_t offset = 0;
  Position position;
};

// The first rows of a file, under one delimiter.
struct Sample {
  char delimiter;
  std::vector<Row> rows;
  // Where the row after them starts.
  size_t end_offset;
  Position end_position;
  // The header or, where columns go by number, the first row that is not empty.
  const Row* header = nullptr;
};

// HeaderKey drops what people vary in a header: case, spaces and joining marks.
std::string HeaderKey(std::string_view header);

// IsColumnNumber returns whether `name` is like "#3", and so needs no header.
bool IsColumnNumber(std::string_view name);

// FindHeader returns a row of `sample` that has all of `names`, or null.
const Row* FindHeader(const Sample& sample, std::span<const std::string_view> names);

// MissingHeader says why FindHeader found none in any of `samples`. It lists no
// headers: in a file that has none, they would be somebody's data.
absl::Status MissingHeader(std::span<const Sample> samples,
                           std::span<const std::string_view> names);

// FindField returns the index of the one field of `header` that `name` means.
absl::StatusOr<size_t> FindField(const Row& header, std::string_view name);

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_CSV_HEADER_H_
