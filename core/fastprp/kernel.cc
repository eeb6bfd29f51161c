#include "core/fastprp/kernel.h"

#include "core/fastprp/batch/cached_permute.h"
#include "core/fastprp/batch/cached_unpermute.h"
#include "core/fastprp/batch/uncached_walk.h"
#include "core/fastprp/lone/lone_walk.h"
#include "core/fastprp/stream/bit_stream.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

// The batch walks take the powers of two between these as strides. Up to the
// second, a lane's scans are short enough to share the AES pipeline.
constexpr uint64_t kMinBatchStride = 512;
constexpr uint64_t kMaxSharedScan = 4096;

// Calls `action.operator()<stride>()` if that is one of them, and returns whether it was.
template <uint64_t kStride = kMinBatchStride, typename Action>
RIFFLE_INLINE bool WithStride(uint64_t stride, Action action) {
  if (stride == kStride) {
    action.template operator()<kStride>();
    return true;
  }
  if constexpr (kStride < kMaxSharedScan) return WithStride<2 * kStride>(stride, action);
  return false;
}

// Runs `kWalk` on the lanes that are not alone below the cached levels.
template <auto kWalk>
void WalkUncached(BitStream& stream, const PermutationView& view, Lanes& lanes) {
  LiveLane live[kLanes];
  size_t count = 0;
  for (size_t i = 0; i < lanes.count; ++i) {
    live[count] = {{lanes.starts[i], lanes.lengths[i]}, &lanes.positions[i]};
    count += static_cast<size_t>(lanes.lengths[i] > 1);
  }
  kWalk(stream, view.n, view.cached_levels * view.n, live, count);
}

void PermuteLanes(BitStream& stream, const PermutationView& view, Lanes& lanes) {
  if (view.cached_levels > 0) {
    WithStride(view.levels[0].stride,
               [&]<uint64_t kStride>() { CachedPermute<kStride>(stream, view, lanes).Run(); });
  }
  WalkUncached<PermuteUncached>(stream, view, lanes);
}

void UnpermuteLanes(BitStream& stream, const PermutationView& view, Lanes& lanes) {
  if (view.cached_levels == 0) return WalkUncached<UnpermuteUncached>(stream, view, lanes);
  WithStride(view.levels[0].stride, [&]<uint64_t kStride>() {
    CachedUnpermute<kStride> walk(stream, view, lanes);
    walk.GoDown();
    WalkUncached<UnpermuteUncached>(stream, view, lanes);
    if (!stream.interrupted()) walk.Climb();
  });
}

template <auto kWalk>
void WalkInGroups(BitStream& stream, const PermutationView& view, uint64_t* values, size_t count) {
  for (size_t done = 0; done < count && !stream.interrupted(); done += kLanes) {
    const size_t now = count - done < kLanes ? count - done : kLanes;
    Lanes lanes(view.n, values + done, now);
    kWalk(stream, view, lanes);
    for (size_t i = 0; i < now; ++i) values[done + i] = lanes.positions[i];
    if (done + now < count && !stream.interrupted()) stream.Poll();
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

bool WalksAlone(const PermutationView& view, size_t count) {
  if (count <= 2) return true;
  if (view.cached_levels == 0) return view.n > kMaxSharedScan;
  return !WithStride(view.levels[0].stride, []<uint64_t>() {});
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
