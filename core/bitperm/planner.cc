#include "core/bitperm/planner.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "core/bitperm/routing.h"

namespace riffle::bitperm {
namespace {

constexpr int kZero = Permutation::kZero;

// The source of each bit of a lane that is full of words.
std::vector<int> LaneSources(const Permutation& permutation) {
  std::vector<int> from = FromTheRight(permutation.word_sources());
  const int width = permutation.word_bits();
  from.resize(kLaneBits);
  for (int bit = width; bit < kLaneBits; ++bit) {
    from[bit] = from[bit - width] == kZero ? kZero : from[bit - width] + width;
  }
  return from;
}

void PlanDeltaSwaps(const Permutation& permutation, Plan& plan) {
  std::vector<Swap> swaps = RouteBenes(permutation.word_sources());
  std::erase_if(swaps, [](const Swap& swap) { return swap.mask == 0; });
  // At 128 bits, these swaps could both shift bits and take them to the other word.
  if (permutation.word_bits() <= 64) {
    auto shorter = RouteIndexBits(permutation.word_sources());
    if (shorter && shorter->size() < swaps.size()) swaps = *std::move(shorter);
  }
  for (auto [distance, mask] : swaps) {
    const bool crosses_words = distance == 64;
    if (crosses_words) mask |= mask << 64;
    for (int bits = permutation.word_bits(); bits < kLaneBits; bits *= 2) mask |= mask << bits;
    plan.steps[plan.step_count++] = {{absl::Uint128Low64(mask), absl::Uint128High64(mask)},
                                     static_cast<uint32_t>(distance % 64),
                                     crosses_words};
  }
}

void PlanRotations(const Permutation& permutation, Plan& plan) {
  const std::vector<int> from = LaneSources(permutation);
  Lane masks[2][64] = {};
  for (int bit = 0; bit < kLaneBits; ++bit) {
    if (from[bit] == kZero) continue;
    Lane& mask = masks[bit / 64 ^ from[bit] / 64][(bit - from[bit]) & 63];
    (bit < 64 ? mask.low : mask.high) |= uint64_t{1} << bit % 64;
  }
  for (const bool crosses_words : {false, true}) {
    for (uint32_t distance = 0; distance < 64; ++distance) {
      const Lane& mask = masks[crosses_words][distance];
      if ((mask.low | mask.high) == 0) continue;
      plan.steps[plan.step_count++] = {mask, distance, crosses_words};
    }
  }
}

void PlanGroups(const Permutation& permutation, Plan& plan) {
  for (const uint64_t control : RouteGroups(permutation.word_sources())) {
    plan.steps[plan.step_count++] = {.mask = {.low = control, .high = ~control}};
  }
}

void PlanByteGather(const Permutation& permutation, Plan& plan) {
  const std::vector<int> from = LaneSources(permutation);
  for (int bit = 0; bit < kLaneBits; ++bit) {
    plan.source_byte[bit] = from[bit] == kZero ? Plan::kZeroByte : from[bit] / 8;
    plan.source_mask[bit] = 1 << (from[bit] == kZero ? bit : from[bit]) % 8;
    plan.plane_byte[bit % 8][bit / 8] = plan.source_byte[bit];
    plan.plane_mask[bit % 8][bit / 8] = plan.source_mask[bit];
  }
}

bool MovesWholeBytes(const Plan& gather) {
  for (int bit = 0; bit < kLaneBits; ++bit) {
    if (gather.source_byte[bit] != gather.plane_byte[0][bit / 8]) return false;
    if (gather.source_mask[bit] != 1 << bit % 8) return false;
  }
  return true;
}

struct Cost {
  int fixed;
  int each_step;
};

// Fitted to `./dev bench bitperm` on Zen 3, which shows each choice beside its rivals.
Cost WordCostOf(Strategy strategy) {
  if (strategy == Strategy::kByteShuffle) return {.fixed = 8};
  if (strategy == Strategy::kByteGather) return {.fixed = 19};
  if (strategy == Strategy::kRotations) return {.fixed = 3, .each_step = 2};
  return {.fixed = 2, .each_step = 5};
}

Cost VectorCostOf(Strategy strategy) {
  if (strategy == Strategy::kByteShuffle) return {.fixed = 4};
  if (strategy == Strategy::kByteGather) return {.fixed = 36};
  return {.fixed = 2, .each_step = 8};
}

int Total(Cost cost, const Plan& plan) {
  return cost.fixed + cost.each_step * static_cast<int>(plan.step_count);
}

}  // namespace

std::optional<Plan> MakePlan(const Permutation& permutation, Strategy strategy) {
  const bool is_one_to_one = permutation.CheckOneToOne().ok();
  const bool can_group = is_one_to_one && permutation.word_bits() <= 64;
  Plan plan = {.strategy = strategy};
  switch (strategy) {
    case Strategy::kDeltaSwaps:
      if (!is_one_to_one) return std::nullopt;
      PlanDeltaSwaps(permutation, plan);
      break;
    case Strategy::kRotations:
      PlanRotations(permutation, plan);
      break;
    case Strategy::kGroups:
      if (!can_group) return std::nullopt;
      PlanGroups(permutation, plan);
      break;
    case Strategy::kUngroups:
      if (!can_group) return std::nullopt;
      PlanGroups(*permutation.Inverse(), plan);
      std::reverse(plan.steps, plan.steps + plan.step_count);
      break;
    case Strategy::kByteShuffle:
      PlanByteGather(permutation, plan);
      if (!MovesWholeBytes(plan)) return std::nullopt;
      break;
    case Strategy::kByteGather:
      PlanByteGather(permutation, plan);
      break;
  }
  return plan;
}

int WordCost(const Plan& plan) { return Total(WordCostOf(plan.strategy), plan); }
int VectorCost(const Plan& plan) { return Total(VectorCostOf(plan.strategy), plan); }

}  // namespace riffle::bitperm
