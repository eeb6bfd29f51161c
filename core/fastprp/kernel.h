#ifndef RIFFLE_CORE_FASTPRP_KERNEL_H_
#define RIFFLE_CORE_FASTPRP_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/dispatch.h"
#include "core/aes/round_keys.h"
#include "core/fastprp/counters/cached_level.h"

namespace riffle {

// All that a kernel knows of one permutation.
struct PermutationView {
  const RoundKeys* keys;
  uint64_t n;
  const CachedLevel* levels;
  size_t cached_levels;
};

// Polled every few million bits of scanning. Once it returns true, the kernel
// returns soon and its results are meaningless.
struct Interrupt {
  // `check` must outlive the result.
  template <typename Check>
  static Interrupt From(Check& check) {
    return {[](void* context) { return (*static_cast<Check*>(context))(); }, &check};
  }
  [[gnu::always_inline]] bool IsRequested() const {
    return is_requested != nullptr && is_requested(context);
  }

  bool (*is_requested)(void* context) = nullptr;
  void* context = nullptr;
};

// The per-backend half of FastPrp. Positions count bits of the stream.
struct FastPrpKernel {
  // running_totals takes a multiple of this, which suits every backend.
  static constexpr size_t kRunBlocks = 24;

  void (*permute)(const PermutationView& view, uint64_t* values, size_t count, Interrupt);
  void (*unpermute)(const PermutationView& view, uint64_t* values, size_t count, Interrupt);

  // The number of ones in positions [begin, end).
  uint64_t (*count_ones)(const RoundKeys& keys, uint64_t begin, uint64_t end);
  // The number of ones from the level's origin to `position`, by its counters.
  uint64_t (*rank)(const RoundKeys& keys, const CachedLevel& level, uint64_t position);
  // Sets totals[i] to the number of ones in the first i blocks from
  // `first_block`, for i from 0 to `count` inclusive.
  void (*running_totals)(const RoundKeys& keys, uint64_t first_block, size_t count,
                         uint32_t* totals);
};

RIFFLE_DECLARE_KERNEL(FastPrpKernel)

}  // namespace riffle

#endif  // RIFFLE_CORE_FASTPRP_KERNEL_H_
