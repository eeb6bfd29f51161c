#ifndef RIFFLE_CLIENT_TABLE_CSV_H_
#define RIFFLE_CLIENT_TABLE_CSV_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/table/csv_layout.h"
#include "client/table/syntax.h"
#include "client/table/table.h"

namespace riffle::table {

// NewCsvSyntax refuses a profile whose results the file could not hold. `options`
// must outlive the result.
absl::StatusOr<std::unique_ptr<Syntax>> NewCsvSyntax(const Options& options, CsvLayout layout);

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_CSV_H_
