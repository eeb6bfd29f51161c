#include "client/cli/bitperm/bitperm.h"

#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "core/bitperm/compiler.h"
#include "core/bitperm/emit_c.h"
#include "core/bitperm/permutation.h"
#include "core/bitperm/permuter.h"

namespace riffle::cli {
namespace {

using bitperm::Method;
using bitperm::Permutation;

absl::StatusOr<std::optional<Method>> ParseMethod(std::string_view name) {
  if (name.empty()) return std::nullopt;
  for (const Method method : bitperm::kMethods) {
    if (name == Name(method)) return method;
  }
  return absl::InvalidArgumentError("--method must be pperm, grp, cross or omflip");
}

// Allows spaces and a pair of parentheses, so that a list can be pasted from a paper.
absl::StatusOr<std::vector<int>> ParseList(std::string_view text) {
  constexpr size_t kLongestQuote = 20;
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  std::vector<int> list;
  if (text.empty()) return list;
  for (const std::string_view entry : absl::StrSplit(text, ',')) {
    int index = 0;
    if (!absl::SimpleAtoi(entry, &index)) {
      return absl::InvalidArgumentError(
          absl::StrCat("entry ", list.size(), " of the list, \"",
                       absl::CHexEscape(entry.substr(0, kLongestQuote)), "\", is not an index"));
    }
    list.push_back(index);
  }
  return list;
}

absl::StatusOr<Permutation> ParsePermutation(const BitpermOptions& options,
                                             std::optional<Method> method) {
  RIFFLE_ASSIGN_OR_RETURN(const std::vector<int> list, ParseList(options.list));
  // A repetition is taken for a typing mistake unless the flags ask for one.
  if (!options.inputs && method != Method::kPperm) {
    return Permutation::Create(list, options.subword_bits);
  }
  const int inputs = options.inputs.value_or(static_cast<int>(list.size()));
  return Permutation::CreateWithRepetitions(list, inputs, options.subword_bits);
}

}  // namespace

absl::StatusOr<std::string> RunBitperm(const BitpermOptions& options) {
  if (options.emit != "program" && options.emit != "c") {
    return absl::InvalidArgumentError("--emit must be program or c");
  }
  RIFFLE_ASSIGN_OR_RETURN(const std::optional<Method> method, ParseMethod(options.method));
  RIFFLE_ASSIGN_OR_RETURN(Permutation permutation, ParsePermutation(options, method));
  if (options.inverse) {
    RIFFLE_ASSIGN_OR_RETURN(permutation, permutation.Inverse());
  }
  if (options.emit == "c") return EmitC(permutation, method, options.name);
  if (method) {
    RIFFLE_ASSIGN_OR_RETURN(const bitperm::Program program, Compile(permutation, *method));
    return program.ToString();
  }
  RIFFLE_ASSIGN_OR_RETURN(const auto permuter, bitperm::Permuter::Create(permutation));
  return permuter.ToString();
}

}  // namespace riffle::cli
