#include "core/bitperm/permuter.h"

#include <functional>
#include <limits>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/bitperm/compiler.h"
#include "core/bitperm/planner.h"
#include "core/bitperm/program.h"

namespace riffle::bitperm {
namespace {

constexpr int kNoPlan = std::numeric_limits<int>::max();

absl::StatusOr<Backend> Resolve(std::optional<Backend> backend) {
  if (!backend) return DefaultBackend();
  if (CanRun(*backend)) return *backend;
  return absl::FailedPreconditionError(
      absl::StrCat("this CPU cannot run the ", Name(*backend), " backend"));
}

std::string FormatStep(Strategy strategy, const Step& step, int word_bits) {
  absl::uint128 mask = absl::MakeUint128(step.mask.high, step.mask.low);
  std::string mnemonic = "UNGRP";
  if (strategy == Strategy::kRotations) {
    mnemonic = absl::StrCat(step.crosses_words ? "EXCHANGE_ROTATE," : "ROTATE,", step.distance);
  } else if (strategy == Strategy::kDeltaSwaps) {
    mnemonic = absl::StrCat("SWAP,", step.crosses_words ? 64 : step.distance);
    if (step.crosses_words) mask = step.mask.low;
  }
  return absl::StrCat(mnemonic, " ", BinaryDigits(mask, word_bits), "\n");
}

std::string FormatByteShuffle(const Plan& plan, int word_bytes) {
  std::string text = "SHUFFLE ";
  for (int byte = word_bytes - 1; byte >= 0; --byte) {
    const int source = plan.plane_byte[0][byte];
    absl::StrAppend(&text, source == Plan::kZeroByte ? "-" : absl::StrCat(word_bytes - 1 - source),
                    byte > 0 ? "," : "\n");
  }
  return text;
}

std::string FormatPlan(const Plan& plan, const Permutation& permutation) {
  if (plan.strategy == Strategy::kGroups) return Compile(permutation, Method::kGrp)->ToString();
  if (plan.strategy == Strategy::kByteGather) {
    return Compile(permutation, Method::kPperm)->ToString();
  }
  if (plan.strategy == Strategy::kByteShuffle) {
    return FormatByteShuffle(plan, permutation.word_bits() / 8);
  }
  std::string text;
  for (const Step& step : std::span(plan.steps, plan.step_count)) {
    text += FormatStep(plan.strategy, step, permutation.word_bits());
  }
  return text;
}

}  // namespace

std::string_view Name(Strategy strategy) {
  constexpr std::string_view kNames[kStrategyCount] = {
      "delta-swaps", "rotations", "groups", "ungroups", "byte-shuffle", "byte-gather"};
  return kNames[static_cast<int>(strategy)];
}

absl::StatusOr<Permuter> Permuter::Create(const Permutation& permutation,
                                          const PermuterOptions& options) {
  RIFFLE_ASSIGN_OR_RETURN(const Backend backend, Resolve(options.backend));
  const bool is_wide = permutation.word_bits() > 64;
  Permuter permuter(permutation, backend);
  int least_value_cost = kNoPlan;
  int least_array_cost = kNoPlan;
  for (const Strategy strategy : kStrategies) {
    const BitpermKernel::Runners& runners = KernelFor(backend).runners[static_cast<int>(strategy)];
    if (runners.word == nullptr) continue;
    const std::optional<Plan> plan = MakePlan(permutation, strategy);
    if (!plan) continue;

    const bool is_forced = strategy == options.strategy;
    const int array_cost = is_forced ? -1 : VectorCost(*plan);
    const int value_cost = is_forced || is_wide ? array_cost : WordCost(*plan);
    if (value_cost < least_value_cost) {
      least_value_cost = value_cost;
      permuter.value_plan_ = *plan;
      permuter.run_.word = is_wide ? nullptr : runners.word;
      permuter.run_.lane = is_wide ? runners.lane : nullptr;
    }
    if (runners.array != nullptr && array_cost < least_array_cost) {
      least_array_cost = array_cost;
      permuter.array_plan_ = *plan;
      permuter.run_.array = runners.array;
    }
  }
  // Rotations can do anything anywhere, so there is always some plan.
  if (options.strategy && permuter.value_plan_.strategy != *options.strategy) {
    return absl::InvalidArgumentError(absl::StrCat("the ", Name(backend),
                                                   " backend cannot run this permutation as ",
                                                   Name(*options.strategy)));
  }
  return permuter;
}

absl::StatusOr<Permuter> Permuter::Inverse() const {
  RIFFLE_ASSIGN_OR_RETURN(const Permutation inverse, permutation_.Inverse());
  return Create(inverse, {.backend = backend_});
}

absl::Status Permuter::ApplyToBytes(int word_bits, std::span<const std::byte> in,
                                    std::span<std::byte> out) const {
  if (word_bits != permutation_.word_bits()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the permutation works on words of ", permutation_.word_bits(), " bits, not ", word_bits));
  }
  if (in.size() != out.size()) {
    return absl::InvalidArgumentError("the input and output arrays differ in length");
  }
  const std::less<const std::byte*> is_before;
  if (in.data() != out.data() && is_before(in.data(), out.data() + out.size()) &&
      is_before(out.data(), in.data() + in.size())) {
    return absl::InvalidArgumentError("the input and output arrays partly overlap");
  }
  run_.array(array_plan_, in.data(), out.data(), in.size());
  return absl::OkStatus();
}

std::string Permuter::ToString() const {
  return absl::StrCat("; ", Name(backend_), ": ", Name(value_plan_.strategy), " for one value, ",
                      Name(array_plan_.strategy), " for arrays\n",
                      FormatPlan(value_plan_, permutation_));
}

}  // namespace riffle::bitperm
