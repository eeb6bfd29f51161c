#include "core/fastprp/counters/cache_builder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "core/base/status_macros.h"
#include "core/fastprp/kernel.h"

namespace riffle {
namespace {

// The totals of one piece of a scan stay in the first-level data cache.
constexpr uint64_t kPieceBlocks = 128 * FastPrpKernel::kRunBlocks;
constexpr uint64_t kPiecesPerCheck = 64;
constexpr uint64_t kEdgesPerCheck = 256;
constexpr uint64_t kDirectoryBlocks = (uint64_t{1} << CachedLevel::kDirectoryShift) / kAesBlockBits;

// No key is expected to fail this, but a wrapped counter would be a wrong token.
template <typename T>
T Narrow(int64_t surplus) {
  CHECK(std::in_range<T>(surplus));
  return static_cast<T>(surplus);
}

bool IsNew(const CachedLevel& level, size_t added) { return level.halvings < added; }

absl::Status FillLevel(const Aes& aes, const CachedLevel& shared_level, size_t added,
                       CancelCheck cancel) {
  const CachedLevel level = shared_level;
  const uint64_t stride_blocks = level.stride / kAesBlockBits;
  const uint64_t end = level.last_counter * stride_blocks + 1;
  std::array<uint32_t, kPieceBlocks + 1> totals;
  const absl::Cleanup wipe = [&] {
    Wipe(totals.data(),
         std::min(end + FastPrpKernel::kRunBlocks, totals.size()) * sizeof(uint32_t));
  };
  uint64_t ones = 0;
  uint64_t entry = 0;
  uint64_t index = 0;
  for (uint64_t first = 0; first < end; first += kPieceBlocks) {
    if (first % (kPieceBlocks * kPiecesPerCheck) == 0) RIFFLE_RETURN_IF_ERROR(cancel());
    const uint64_t last = std::min(first + kPieceBlocks, end);
    const uint64_t runs = (last - first - 1) / FastPrpKernel::kRunBlocks + 1;
    FastPrpKernelFor(aes.backend())
        .running_totals(aes.ExposeRoundKeys(), level.origin / kAesBlockBits + first,
                        runs * FastPrpKernel::kRunBlocks, totals.data());
    const auto surplus_at = [&](uint64_t block) {
      return static_cast<int64_t>(ones + totals[block - first] - block * (kAesBlockBits / 2));
    };
    for (; IsNew(level, added) && entry * kDirectoryBlocks < last; ++entry) {
      level.directory[entry] = Narrow<int32_t>(surplus_at(entry * kDirectoryBlocks));
    }
    for (; index * stride_blocks < last; ++index) {
      if (level.ArrayOf(index) >= added) continue;
      *level.Counter(index) =
          Narrow<int16_t>(surplus_at(index * stride_blocks) - level.DirectoryEntry(index));
    }
    ones += totals[last - first];
  }
  return absl::OkStatus();
}

// Visits the tree of partitions depth first, which needs no list of their starts.
class EdgeFiller {
 public:
  EdgeFiller(const Aes& aes, const CounterCache& cache, size_t added, CancelCheck cancel)
      : aes_(aes), n_(cache.n()), levels_(cache.levels()), added_(added), cancel_(cancel) {}

  absl::Status Visit(size_t depth, uint64_t node, uint64_t start, uint64_t length) {
    if (depth == levels_.size()) return absl::OkStatus();
    const CachedLevel& level = levels_[depth];
    const uint64_t begin = depth * n_ + start;
    if (IsNew(level, added_)) {
      if (node % kEdgesPerCheck == 0) RIFFLE_RETURN_IF_ERROR(cancel_());
      if (node == 0) SetEdge(level, 0, begin);
      SetEdge(level, node + 1, begin + length);
    }
    const uint64_t ones =
        level.OnesBeforeEdge(node + 1, begin + length) - level.OnesBeforeEdge(node, begin);
    RIFFLE_RETURN_IF_ERROR(Visit(depth + 1, 2 * node, start, length - ones));
    return Visit(depth + 1, 2 * node + 1, start + length - ones, ones);
  }

 private:
  void SetEdge(const CachedLevel& level, uint64_t edge, uint64_t position) const {
    const uint64_t ones =
        FastPrpKernelFor(aes_.backend()).rank(aes_.ExposeRoundKeys(), level, position);
    level.edges[edge] = Narrow<int32_t>(static_cast<int64_t>(ones - (position - level.origin) / 2));
  }

  const Aes& aes_;
  uint64_t n_;
  std::span<const CachedLevel> levels_;
  size_t added_;
  CancelCheck cancel_;
};

}  // namespace

absl::Status FillCounters(const Aes& aes, CounterCache& cache, size_t added, CancelCheck cancel) {
  for (const CachedLevel& level : cache.levels()) {
    RIFFLE_RETURN_IF_ERROR(FillLevel(aes, level, added, cancel));
  }
  return absl::OkStatus();
}

absl::Status FillEdges(const Aes& aes, CounterCache& cache, size_t added, CancelCheck cancel) {
  return EdgeFiller(aes, cache, added, cancel).Visit(0, 0, 0, cache.n());
}

}  // namespace riffle
