#include "core/cache/ladder.h"

#include <algorithm>
#include <bit>

#include "core/aes/slowness.h"
#include "core/fastprp/constant_time/constant_time_prp.h"
#include "core/fastprp/fastprp.h"

// The constants are fitted to `./dev bench fastprp` with VAES. They only rank
// choices, so being off by a factor of two does little harm.

namespace riffle {
namespace {

constexpr uint64_t kFinestStride = 512;
// Past this size, a stride of 512 leaves the CPU's caches and saves little.
constexpr uint64_t kLargeDomain = uint64_t{1} << 27;
// Up to this stride, a batch's scans share the AES pipeline.
constexpr uint64_t kWindowStride = 4096;

double ScanNs(double bits) { return bits / 128 * 0.75 * AesSlowness(); }

double Levels(uint64_t n, uint64_t stride) { return std::bit_width((n - 1) / stride); }

// Four times the paper's stride: so small that it is always worth keeping.
// It is 0 if the domain is too small for counters to help.
uint64_t FirstStride(uint64_t n) {
  const uint64_t stride = std::max(kFinestStride, 4 * std::bit_ceil(FastPrp::PaperStride(n)));
  return stride < n ? stride : 0;
}

double CountersBuildNs(uint64_t n, uint64_t stride) {
  return 3000 + Levels(n, stride) * (ScanNs(n) + 4.0 * n / stride);
}

double TableBuildNs(uint64_t n, uint64_t stride) {
  return 3000 + n * ValueCostNs(n, stride, false);
}

// What the store and the permutation hold beside the counters.
size_t OverheadBytes(uint64_t n) { return 1536 + 512 * std::bit_width(n / kFinestStride); }

}  // namespace

double ValueCostNs(uint64_t n, uint64_t stride, bool constant_time) {
  if (constant_time) return ConstantTimeCostNs(n, stride) * AesSlowness();
  const double depth = std::bit_width(n) + 1;
  if (stride == 0) return depth * 15 + ScanNs(2.0 * n + 256 * depth);
  if (stride <= kWindowStride) return depth * (15 + ScanNs(stride));
  return depth * 45 + ScanNs(stride * (Levels(n, stride) / 4 + 2) + 512 * depth);
}

double FirstBuildNs(uint64_t n) {
  const uint64_t stride = FirstStride(n);
  return stride == 0 ? TableBuildNs(n, 0) : CountersBuildNs(n, stride);
}

Ladder Ladder::For(uint64_t n) {
  Ladder ladder = {.first_stride = FirstStride(n)};
  const uint64_t finest = n > kLargeDomain ? 2 * kFinestStride : kFinestStride;
  double constant_time_ns = ValueCostNs(n, 0, true);
  for (uint64_t stride = ladder.first_stride; stride >= finest; stride /= 2) {
    if (ladder.increments == 0 || stride >= ConstantTimeStride(n)) {
      ++ladder.constant_time_increments;
      constant_time_ns = ValueCostNs(n, stride, true);
    }
    ladder.rungs.push_back({FastPrp::IncrementBytes(n, ladder.first_stride, ladder.increments++),
                            CountersBuildNs(n, stride), ValueCostNs(n, stride, false),
                            constant_time_ns});
  }
  if (n <= FastPrp::kMaxTableDomain) {
    ladder.rungs.push_back({FastPrp::TableBytes(n),
                            TableBuildNs(n, ladder.increments == 0 ? 0 : finest), kTableValueNs,
                            constant_time_ns});
  }
  ladder.rungs.front().bytes += OverheadBytes(n);
  return ladder;
}

}  // namespace riffle
