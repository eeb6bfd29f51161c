// Permute for a batch, through the cached levels.

#ifndef RIFFLE_CORE_FASTPRP_CACHED_PERMUTE_H_
#define RIFFLE_CORE_FASTPRP_CACHED_PERMUTE_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/cached_lanes.h"
#include "core/fastprp/tape.h"

namespace riffle::RIFFLE_BACKEND {

// The view's cache has at least one level, and a stride of kStride.
template <uint64_t kStride>
class CachedPermute {
 public:
  CachedPermute(const BitStream& stream, const PermutationView& view, CachedLanes& lanes)
      : stream_(stream), view_(view), lanes_(lanes) {}

  // Moves every lane down to the first level that is not cached.
  __attribute__((noinline)) void Run() {
    Request(0, {0, lanes_.count});
    for (size_t depth = 0; depth < view_.cached_levels; ++depth) {
      Scan(depth);
      ForEachBurst(lanes_.count, [&](Burst burst) {
        Step(depth, burst);
        if (depth + 1 < view_.cached_levels) Request(depth + 1, burst);
      });
    }
  }

 private:
  static constexpr uint64_t kStrideBlocks = kStride / kAesBlockBits;
  using ScanTape = Tape<kStrideBlocks / 2>;

  // Prefetches what Step will read from the cache.
  RIFFLE_INLINE void Request(size_t depth, Burst burst) {
    const CachedLevel& level = view_.levels[depth];
    const uint64_t lead = depth * view_.n - level.origin;
    for (size_t i = burst.first; i < burst.end; ++i) {
      counters_[i] = level.Counter((lead + lanes_.positions[i] + kStride / 2) / kStride);
    }
    for (size_t i = burst.first; i < burst.end; ++i) {
      __builtin_prefetch(counters_[i]);
      __builtin_prefetch(&level.edges[lanes_.nodes[i]]);
    }
  }

  // Puts the blocks between each lane and its nearest counter on the tape.
  RIFFLE_INLINE void Scan(size_t depth) {
    const uint64_t base = depth * view_.n;
    const size_t count = lanes_.count;
    typename ScanTape::Writer writer(tape_);
    for (size_t i = 0; i < count; ++i) {
      const uint64_t block = (base + lanes_.positions[i]) / kAesBlockBits;
      const uint64_t anchor = (block + kStrideBlocks / 2) / kStrideBlocks * kStrideBlocks;
      const uint64_t begin = block < anchor ? block : anchor;
      const uint64_t end = block + 1 > anchor ? block + 1 : anchor;
      shifts_[i] = writer.Append(begin, end - begin) - begin * kAesBlockBits;
    }
    tape_.Fill(stream_, writer);
  }

  RIFFLE_INLINE void Step(size_t depth, Burst burst) {
    const CachedLevel& level = view_.levels[depth];
    const uint64_t origin = level.origin;
    const uint64_t lead = depth * view_.n - origin;
    const int32_t* const edges = level.edges;
    const int32_t* const directory = level.directory;
    for (size_t i = burst.first; i < burst.end; ++i) {
      const uint64_t offset = lead + lanes_.positions[i];
      const uint64_t anchor = (offset + kStride / 2) / kStride * kStride;
      const uint64_t at_anchor =
          anchor / 2 + directory[anchor >> CachedLevel::kDirectoryShift] + *counters_[i];
      const uint64_t shift = origin + shifts_[i];
      const uint64_t at_offset =
          at_anchor + tape_.Rank(offset + shift) - tape_.RankAtWord(anchor + shift);
      const uint64_t bit = tape_.Bit(offset + shift);

      Partition partition = {lanes_.starts[i], lanes_.lengths[i]};
      const uint64_t node = lanes_.nodes[i];
      const uint64_t at_start = (lead + partition.start) / 2 + edges[node];
      const uint64_t at_end = (lead + partition.end()) / 2 + edges[node + 1];
      Descend({bit, at_offset - at_start, at_end - at_start}, partition, lanes_.positions[i]);
      lanes_.starts[i] = partition.start;
      lanes_.lengths[i] = partition.length;
      lanes_.nodes[i] = 2 * node + bit;
    }
  }

  const BitStream& stream_;
  const PermutationView& view_;
  CachedLanes& lanes_;
  const int16_t* counters_[kLanes];
  // Added to a position in the stream, gives its place on the tape.
  LaneWords shifts_;
  ScanTape tape_;
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CACHED_PERMUTE_H_
