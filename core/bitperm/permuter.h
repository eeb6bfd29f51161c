#ifndef RIFFLE_CORE_BITPERM_PERMUTER_H_
#define RIFFLE_CORE_BITPERM_PERMUTER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/log/check.h"
#include "absl/numeric/int128.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/bitperm/backend.h"
#include "core/bitperm/kernel.h"
#include "core/bitperm/permutation.h"
#include "core/bitperm/plan.h"

namespace riffle::bitperm {

inline constexpr Strategy kStrategies[kStrategyCount] = {
    Strategy::kDeltaSwaps, Strategy::kRotations,   Strategy::kGroups,
    Strategy::kUngroups,   Strategy::kByteShuffle, Strategy::kByteGather};

// Name returns, for example, "delta-swaps".
std::string_view Name(Strategy strategy);

// Overrides of Permuter's own choices.
struct PermuterOptions {
  std::optional<Backend> backend;
  // kGroups and kUngroups work on one word, so they leave the choice for arrays open.
  std::optional<Strategy> strategy;
};

// The front door: runs a permutation in the way that should be quickest on this
// CPU, chosen separately for one value and for arrays. No branch or address
// depends on the data. A Permuter is immutable, so threads may share one.
class Permuter {
 public:
  // Create fails only if `options` or RIFFLE_AES_BACKEND ask for what cannot be done.
  static absl::StatusOr<Permuter> Create(const Permutation& permutation,
                                         const PermuterOptions& options = {});

  // Inverse returns the Permuter that undoes this one, on the same backend. It fails
  // if the permutation repeats or omits bits.
  absl::StatusOr<Permuter> Inverse() const;

  // Apply permutes one value. It stops the process if the word has 128 bits.
  uint64_t Apply(uint64_t value) const {
    CHECK(run_.word != nullptr) << "a 128-bit permutation needs Apply128";
    return run_.word(value_plan_, value);
  }

  // Apply128 permutes one value of any width.
  absl::uint128 Apply128(absl::uint128 value) const {
    if (run_.word != nullptr) return run_.word(value_plan_, absl::Uint128Low64(value));
    const Lane lane =
        run_.lane(value_plan_, {absl::Uint128Low64(value), absl::Uint128High64(value)});
    return absl::MakeUint128(lane.high, lane.low);
  }

  // ApplyToArray permutes each word of `in` into `out`, which is the same array or
  // does not overlap it. The error is InvalidArgument if they overlap otherwise or
  // differ in length, or if `Word` does not have permutation().word_bits() bits.
  template <typename Word>
    requires std::is_unsigned_v<Word> || std::is_same_v<Word, absl::uint128>
  absl::Status ApplyToArray(std::span<const Word> in, std::span<Word> out) const {
    return ApplyToBytes(8 * sizeof(Word), std::as_bytes(in), std::as_writable_bytes(out));
  }

  // ToString returns a comment that names the choices, then the steps for one value.
  std::string ToString() const;

  const Permutation& permutation() const { return permutation_; }
  const Plan& value_plan() const { return value_plan_; }
  const Plan& array_plan() const { return array_plan_; }

 private:
  Permuter(Permutation permutation, Backend backend)
      : permutation_(std::move(permutation)), backend_(backend) {}

  absl::Status ApplyToBytes(int word_bits, std::span<const std::byte> in,
                            std::span<std::byte> out) const;

  Permutation permutation_;
  Backend backend_;
  BitpermKernel::Runners run_ = {};  // With either `word` or `lane`.
  Plan value_plan_ = {};
  Plan array_plan_ = {};
};

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_PERMUTER_H_
