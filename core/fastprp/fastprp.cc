#include "core/fastprp/fastprp.h"

#include <algorithm>
#include <cmath>

#include "core/base/status_macros.h"
#include "core/fastprp/cache_builder.h"
#include "core/fastprp/counter_cache.h"
#include "core/fastprp/kernel.h"

namespace riffle {
namespace {

// Lets a kernel, which knows no Status, poll a CancelCheck.
struct Poller {
  CancelCheck cancel;
  absl::Status status;

  static bool IsCancelled(void* context) {
    auto& poller = *static_cast<Poller*>(context);
    poller.status = poller.cancel();
    return !poller.status.ok();
  }
};

}  // namespace

absl::StatusOr<FastPrp> FastPrp::Create(const Secret& key, uint64_t n) {
  if (key.size() != 16 && key.size() != 32) {
    return absl::InvalidArgumentError("a FastPRP key has 16 or 32 bytes");
  }
  if (n < 1 || n > kMaxDomain) {
    return absl::InvalidArgumentError("FastPRP takes a domain of 1 to 2^36 values");
  }
  RIFFLE_ASSIGN_OR_RETURN(const Aes aes, Aes::Create(key));
  return FastPrp(aes, n, nullptr);
}

uint64_t FastPrp::PaperStride(uint64_t n) {
  return static_cast<uint64_t>(std::ceil(2 * std::sqrt(static_cast<double>(n))));
}

absl::StatusOr<FastPrp> FastPrp::WithCache(uint64_t stride, size_t halvings,
                                           CancelCheck cancel) const {
  if (stride < 1 || stride > kMaxDomain || halvings > CachedLevel::kMaxHalvings) {
    return absl::InvalidArgumentError("a cache has a stride of 1 to 2^36 and at most 15 halvings");
  }
  const uint64_t blocks = (stride + kAesBlockBits - 1) / kAesBlockBits;
  return Extend(CounterCache(n_, blocks * kAesBlockBits << halvings), halvings + 1, cancel);
}

absl::StatusOr<FastPrp> FastPrp::Grown(size_t increments, CancelCheck cancel) const {
  if (increments <= this->increments()) return *this;
  if (cache_ == nullptr || increments > CachedLevel::kMaxHalvings + 1 ||
      cache_->first_stride() % (kAesBlockBits << (increments - 1)) != 0) {
    return absl::InvalidArgumentError("the cache cannot have that many increments");
  }
  return Extend(*cache_, increments - cache_->increments(), cancel);
}

FastPrp FastPrp::Shrunk(size_t increments) const {
  if (increments >= this->increments()) return *this;
  if (increments == 0) return {aes_, n_, nullptr};
  auto cache = std::make_shared<CounterCache>(*cache_);
  cache->Shrink(increments);
  return {aes_, n_, std::move(cache)};
}

absl::StatusOr<FastPrp> FastPrp::Extend(CounterCache cache, size_t added,
                                        CancelCheck cancel) const {
  for (size_t i = 0; i < added; ++i) RIFFLE_RETURN_IF_ERROR(cache.Grow());
  RIFFLE_RETURN_IF_ERROR(FillCounters(aes_, cache, added, cancel));
  RIFFLE_RETURN_IF_ERROR(FillEdges(aes_, cache, added, cancel));
  return FastPrp(aes_, n_, std::make_shared<const CounterCache>(std::move(cache)));
}

absl::Status FastPrp::Apply(Direction direction, std::span<uint64_t> values,
                            CancelCheck cancel) const {
  if (std::ranges::any_of(values, [&](uint64_t value) { return value >= n_; })) {
    return absl::OutOfRangeError("a value is not below the domain's size");
  }
  const std::span<const CachedLevel> levels =
      cache_ == nullptr ? std::span<const CachedLevel>() : cache_->levels();
  const PermutationView view = {&aes_.ExposeRoundKeys(), n_, levels.data(), levels.size()};
  const FastPrpKernel& kernel = FastPrpKernelFor(aes_.backend());
  const auto walk = direction == Direction::kForward ? kernel.permute : kernel.unpermute;
  Poller poller = {cancel};
  walk(view, values.data(), values.size(), {Poller::IsCancelled, &poller});
  // A half-permuted value must not be taken for a result.
  if (!poller.status.ok()) std::ranges::fill(values, 0);
  return poller.status;
}

absl::StatusOr<uint64_t> FastPrp::ApplyToOne(Direction direction, uint64_t value) const {
  RIFFLE_RETURN_IF_ERROR(Apply(direction, {&value, 1}));
  return value;
}

size_t FastPrp::increments() const { return cache_ == nullptr ? 0 : cache_->increments(); }

uint64_t FastPrp::stride() const {
  return cache_ == nullptr ? 0 : cache_->first_stride() >> (cache_->increments() - 1);
}

size_t FastPrp::cache_bytes() const { return cache_ == nullptr ? 0 : cache_->bytes(); }

}  // namespace riffle
