#ifndef RIFFLE_CORE_BITPERM_COMPILER_H_
#define RIFFLE_CORE_BITPERM_COMPILER_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/bitperm/permutation.h"
#include "core/bitperm/program.h"

namespace riffle::bitperm {

enum class Method { kPperm, kGrp, kCross, kOmflip };

inline constexpr Method kMethods[] = {Method::kPperm, Method::kGrp, Method::kCross,
                                      Method::kOmflip};

// Name returns "pperm", "grp", "cross" or "omflip".
std::string_view Name(Method method);

// Compile returns a program for `permutation`. For a word of r subwords, its length
// is at most:
//
//                     up to 64 bits          128 bits
//   kPperm            8 PPERMs and 7 ORs     62
//   kGrp              lg r                   2 lg(r / 2) + 4
//   kCross, kOmflip   lg r                   4 lg(r / 2) + 2
//
// The only error is InvalidArgument, for a list that repeats or omits an index
// with a method other than kPperm.
absl::StatusOr<Program> Compile(const Permutation& permutation, Method method);

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_COMPILER_H_
