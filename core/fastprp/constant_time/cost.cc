// A model of the constant-time walk. bench/constant_time checks it, and its
// choice of stride, against measurements.

#include <cstddef>
#include <cstdint>

#include "core/fastprp/constant_time/constant_time_prp.h"
#include "core/fastprp/constant_time/padding.h"

namespace riffle {
namespace {

constexpr uint64_t kMinStride = 512;

// Fitted on a Zen 3 core, to the mean of single values and batches.
constexpr double kBlockNs = 0.97;
constexpr double kScanNs = 28;
constexpr double kTableByteNs = 0.0107;
constexpr double kTableNs = 17;
constexpr double kWordLevelNs = 13.5;

double ScanNs(uint64_t blocks) {
  constexpr uint64_t kRun = FastPrpKernel::kRunBlocks;
  const uint64_t runs = (blocks + kRun - 1) / kRun;
  return kScanNs + kBlockNs * static_cast<double>(runs * kRun);
}

double ReadNs(uint64_t table_bytes) {
  return kTableNs + kTableByteNs * static_cast<double>(table_bytes);
}

}  // namespace

double ConstantTimeCostNs(uint64_t n, uint64_t stride) {
  stride = (stride + kAesBlockBits - 1) / kAesBlockBits * kAesBlockBits;
  size_t cached_levels = 0;
  while (stride != 0 && stride << cached_levels < n) ++cached_levels;
  const Padding padding = PaddingFor(n, stride, cached_levels);

  double both_ways = 2 * kWordLevelNs * static_cast<double>(padding.word_levels);
  for (size_t depth = 0; depth < padding.long_levels; ++depth) {
    const Padding::LongLevel& level = padding.levels[depth];
    if (depth < cached_levels) {
      const double counter_ns = ReadNs(n / stride * sizeof(int16_t)) + kTableNs;
      both_ways += 2 * ReadNs(sizeof(int32_t) << depth) +
                   counter_ns * static_cast<double>(1 + level.counter_reads) +
                   ScanNs(stride / 2 / kAesBlockBits) + ScanNs(level.search_blocks);
    } else {
      const uint64_t blocks = level.max_length / kAesBlockBits + 1;
      both_ways += 2 * ScanNs(blocks) + ScanNs(blocks / Padding::kCheckpoints + 1);
    }
  }
  return both_ways / 2;
}

uint64_t ConstantTimeStride(uint64_t n) {
  uint64_t best = kMinStride;
  double best_ns = ConstantTimeCostNs(n, best);
  for (uint64_t stride = 2 * kMinStride; stride < n; stride *= 2) {
    const double ns = ConstantTimeCostNs(n, stride);
    if (ns >= best_ns) continue;
    best = stride;
    best_ns = ns;
  }
  return best;
}

}  // namespace riffle
