#ifndef RIFFLE_CORE_BITPERM_EMIT_C_H_
#define RIFFLE_CORE_BITPERM_EMIT_C_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/bitperm/compiler.h"
#include "core/bitperm/permutation.h"

namespace riffle::bitperm {

// EmitC returns a C99 file that defines one function, with no branch, loop or table:
//
//   uintN_t name(uintN_t x);                           for words of 8 to 64 bits
//   void name(const uint64_t in[2], uint64_t out[2]);  for 128 bits, left half first
//
// `in` may equal `out`. The function follows the program of `method`, or if there is
// none, Permuter's choice for the portable backend. The errors are Compile's, and
// InvalidArgument for a name that is not a C identifier, or that C or the file reserves.
absl::StatusOr<std::string> EmitC(const Permutation& permutation, std::optional<Method> method,
                                  std::string_view name);

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_EMIT_C_H_
