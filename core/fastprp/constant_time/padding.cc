#include "core/fastprp/constant_time/padding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "absl/log/check.h"

// Probabilities are over the key, with the stream taken as random.

namespace riffle {
namespace {

constexpr int kSafetyBits = 68;
// Two values share a partition after d levels with probability 2^-d.
constexpr size_t kExtraDepth = 64;
constexpr size_t kMaxCounterReads = 4;

// If each of `events` has probability at most e^-x, the result is an x for which
// their union has probability at most 2^-68.
double TailExponent(uint64_t events) {
  return static_cast<double>(kSafetyBits + std::bit_width(events)) * std::numbers::ln2;
}

// From a place with a known count, a match k matches away should be 2k bits
// away. If it is really within `distance` bits, this bounds that guess's error.
//
// By Hoeffding's maximal inequality, a count over up to t bits strays from half
// of them by more than a with probability at most 2 exp(-2 a^2 / t), and the error
// is 2a. The union is over those two signs, two directions, each read, and every
// place among the 3n that a level's counters can span.
uint64_t MaxGuessError(uint64_t n, uint64_t distance) {
  const double exponent = TailExponent(4 * kMaxCounterReads * 3 * n);
  return static_cast<uint64_t>(std::sqrt(2 * exponent * static_cast<double>(distance))) + 1;
}

// Unpermute guesses from the partition's start, reads the counter nearest to the
// guess, and guesses again from there for as long as that saves time.
void PlanSearch(uint64_t n, uint64_t stride, Padding::LongLevel& level) {
  // The bits that could be scanned in the time of a pass over a level's counters.
  const uint64_t read_cost = n / stride * 3 / 2 + 2048;
  const auto after_read = [&](uint64_t distance) {
    return MaxGuessError(n, distance) + stride / 2 + kAesBlockBits;
  };
  uint64_t distance = after_read(level.max_length);
  level.counter_reads = 1;
  while (level.counter_reads < kMaxCounterReads && distance > read_cost + stride / 2 &&
         after_read(distance) + read_cost < distance) {
    distance = after_read(distance);
    ++level.counter_reads;
  }
  level.search_blocks = distance / kAesBlockBits + 1;
}

}  // namespace

// Let X be Binomial(n, 2^-depth). Each other value shares a given value's
// partition with probability 2^-depth, so its length exceeds b with probability
// at most P(X >= b).
//
// A token's partition is different. Read each value's bits as a fraction: the
// permutation sorts those. If the length exceeds b, one of the b + 1 runs of
// b + 1 consecutive tokens that hold ours spans less than 2^-depth, and each does
// so with probability P(X >= b).
//
// By Bernstein's inequality, P(X >= mean + t) <= exp(-t^2 / (2 mean + 2t/3)).
uint64_t MaxPartitionLength(uint64_t n, size_t depth) {
  const double mean = static_cast<double>(n) / static_cast<double>(uint64_t{1} << depth);
  const double x = TailExponent(2 * (n >> depth) + 128);  // More than b + 1.
  const double t = x / 3 + std::sqrt(x * x / 9 + 2 * x * mean);
  return std::min(n, static_cast<uint64_t>(mean + t) + 1);
}

Padding PaddingFor(uint64_t n, uint64_t stride, size_t cached_levels) {
  Padding padding;
  padding.cached_levels = cached_levels;
  padding.stride_reciprocal =
      cached_levels == 0 ? 0 : ((uint64_t{1} << 63) - 1) / (stride / kAesBlockBits) + 1;
  size_t depth = 0;
  for (;; ++depth) {
    const uint64_t max_length = MaxPartitionLength(n, depth);
    if (depth >= cached_levels && max_length <= Padding::kMaxWordLength) break;
    CHECK_LT(depth, Padding::kMaxLongLevels);
    padding.levels[depth] = {.max_length = max_length};
    if (depth < cached_levels) PlanSearch(n, stride, padding.levels[depth]);
  }
  padding.long_levels = depth;
  padding.word_levels = std::bit_width(n - 1) + kExtraDepth - depth;
  padding.max_word_length = Padding::kMaxWordLength;
  CHECK_LE(padding.word_levels, Padding::kMaxWordLevels);
  return padding;
}

Padding PaddingFor(const PermutationView& view) {
  return PaddingFor(view.n, view.cached_levels == 0 ? 0 : view.levels[0].stride,
                    view.cached_levels);
}

}  // namespace riffle
