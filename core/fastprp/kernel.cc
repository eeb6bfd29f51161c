#include "core/fastprp/kernel.h"

#include "core/fastprp/bit_stream.h"
#include "core/fastprp/cached_walk.h"
#include "core/fastprp/lone_walk.h"
#include "core/fastprp/uncached_walk.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

// Calls `step.operator()<Reader>()` with the counter reader for `stride`.
template <typename Step>
RIFFLE_INLINE void WithCounterReader(uint64_t stride, Step step) {
  if (stride == WindowReader<1>::kStride) return step.template operator()<WindowReader<1>>();
  if (stride == WindowReader<2>::kStride) return step.template operator()<WindowReader<2>>();
  if (stride == WindowReader<4>::kStride) return step.template operator()<WindowReader<4>>();
  if (stride == WindowReader<8>::kStride) return step.template operator()<WindowReader<8>>();
  return step.template operator()<ScanningReader>();
}

size_t CollectLive(const CachedLanes& lanes, LiveLane* out) {
  size_t live = 0;
  for (size_t i = 0; i < lanes.count; ++i) {
    out[live] = {lanes.partitions[i], &lanes.positions[i]};
    live += static_cast<size_t>(lanes.partitions[i].length > 1);
  }
  return live;
}

void PermuteLanes(BitStream& stream, const PermutationView& view, CachedLanes& lanes) {
  for (size_t depth = 0; depth < view.cached_levels; ++depth) {
    const CachedLevel& level = view.levels[depth];
    WithCounterReader(level.stride, [&]<typename Reader>() {
      PermuteCachedLevel<Reader>(stream, level, depth * view.n, lanes,
                                 depth + 1 < view.cached_levels ? &level + 1 : nullptr, view.n);
    });
    if (stream.interrupted()) return;
  }
  LiveLane live[kLanes];
  PermuteUncached(stream, view.n, view.cached_levels * view.n, live, CollectLive(lanes, live));
}

void UnpermuteLanesFrom(size_t depth, BitStream& stream, const PermutationView& view,
                        CachedLanes& lanes) {
  const uint64_t base = depth * view.n;
  if (depth == view.cached_levels) {
    LiveLane live[kLanes];
    return UnpermuteUncached(stream, view.n, base, live, CollectLive(lanes, live));
  }
  const CachedLevel& level = view.levels[depth];
  Trail trail;
  FollowEdges(level, base, lanes, trail);
  UnpermuteLanesFrom(depth + 1, stream, view, lanes);
  if (stream.interrupted()) return;
  WithCounterReader(level.stride, [&]<typename Reader>() {
    UnpermuteCachedLevel<Reader>(stream, level, base, view.n >> depth, trail, lanes);
  });
}

void UnpermuteLanes(BitStream& stream, const PermutationView& view, CachedLanes& lanes) {
  UnpermuteLanesFrom(0, stream, view, lanes);
}

template <auto kWalk>
void WalkInGroups(BitStream& stream, const PermutationView& view, uint64_t* values, size_t count) {
  for (size_t done = 0; done < count && !stream.interrupted(); done += kLanes) {
    CachedLanes lanes;
    lanes.count = count - done < kLanes ? count - done : kLanes;
    lanes.positions = values + done;
    for (size_t i = 0; i < lanes.count; ++i) {
      lanes.partitions[i] = {0, view.n};
      lanes.nodes[i] = 0;
    }
    kWalk(stream, view, lanes);
  }
}

template <auto kWalk>
__attribute__((noinline)) void WalkOneByOne(BitStream& stream, const PermutationView& view,
                                            uint64_t* values, size_t count) {
  LoneWalk walk(stream, view);
  for (size_t i = 0; i < count && !stream.interrupted(); ++i) {
    values[i] = (walk.*kWalk)(values[i]);
    if (i % kLanes == kLanes - 1 && !stream.interrupted()) stream.Poll();
  }
}

// Lanes pay when there are several, and their scans are short enough to share
// the AES pipeline. They also take the strides that are too long for LoneWalk.
bool WalksAlone(const PermutationView& view, size_t count) {
  const bool is_cached = view.cached_levels > 0;
  const uint64_t scan = is_cached ? view.levels[0].stride : view.n;
  if (is_cached && scan > LoneWalk::kMaxStride) return false;
  return count <= 2 || scan > WindowReader<8>::kStride;
}

template <auto kLoneWalk, auto kGroupWalk>
void Walk(const PermutationView& view, uint64_t* values, size_t count, Interrupt interrupt) {
  BitStream stream(*view.keys, interrupt);
  if (WalksAlone(view, count)) return WalkOneByOne<kLoneWalk>(stream, view, values, count);
  WalkInGroups<kGroupWalk>(stream, view, values, count);
}

uint64_t CountOnes(const RoundKeys& keys, uint64_t begin, uint64_t end) {
  return BitStream(keys).CountOnes(begin, end);
}

uint64_t Rank(const RoundKeys& keys, const CachedLevel& level, uint64_t position) {
  BitStream stream(keys);
  return RankByScan(stream, level, position).ones;
}

void RunningTotals(const RoundKeys& keys, uint64_t first_block, size_t count, uint32_t* totals) {
  static_assert(FastPrpKernel::kRunBlocks % kPipelineBlocks == 0);
  *totals = 0;
  BitStream(keys).CountRuns(first_block, count / kPipelineBlocks,
                            [&totals](uint64_t total) { *++totals = total; });
}

}  // namespace

const FastPrpKernel kFastPrpKernel = {Walk<&LoneWalk::Permute, PermuteLanes>,
                                      Walk<&LoneWalk::Unpermute, UnpermuteLanes>, CountOnes, Rank,
                                      RunningTotals};

}  // namespace riffle::RIFFLE_BACKEND
