#ifndef RIFFLE_CLIENT_TABLE_JSON_LINES_H_
#define RIFFLE_CLIENT_TABLE_JSON_LINES_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/table/syntax.h"
#include "client/table/table.h"

namespace riffle::table {

// NewJsonLinesSyntax refuses paths that overlap, and a profile whose results the file
// could not hold. `top` is the start of the file. `options` must outlive the result.
absl::StatusOr<std::unique_ptr<Syntax>> NewJsonLinesSyntax(const Options& options,
                                                           std::string_view top);

}  // namespace riffle::table

#endif  // RIFFLE_CLIENT_TABLE_JSON_LINES_H_
