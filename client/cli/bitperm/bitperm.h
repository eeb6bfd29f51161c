#ifndef RIFFLE_CLIENT_CLI_BITPERM_BITPERM_H_
#define RIFFLE_CLIENT_CLI_BITPERM_BITPERM_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace riffle::cli {

// The arguments of `riffle bitperm`.
struct BitpermOptions {
  // P0,P1,...: the source of each result bit, counted from 0 at the left.
  std::string list;
  // --method: pperm, grp, cross or omflip. If empty, the quickest way for this CPU.
  std::string method;
  // --emit: program or c.
  std::string emit = "program";
  // --name: of the C function.
  std::string name = "permute";
  // --inverse: compile the permutation that undoes the list.
  bool inverse = false;
  // --subword-bits: the size of what each entry moves.
  int subword_bits = 1;
  // --inputs: how many subwords the input has, for a list that repeats or omits some.
  std::optional<int> inputs;
};

// RunBitperm returns what `riffle bitperm` prints, in whole lines. A fault in
// `options` is InvalidArgument.
absl::StatusOr<std::string> RunBitperm(const BitpermOptions& options);

}  // namespace riffle::cli

#endif  // RIFFLE_CLIENT_CLI_BITPERM_BITPERM_H_
