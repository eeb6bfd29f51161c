#include "core/fastprp/fastprp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/status_macros.h"
#include "core/fastprp/counters/cache_builder.h"
#include "core/fastprp/counters/compression.h"
#include "core/fastprp/counters/counter_cache.h"
#include "core/fastprp/kernel.h"

namespace riffle {
namespace {

bool CanHave(size_t increments, uint64_t first_stride) {
  return increments <= CachedLevel::kMaxHalvings + 1 && first_stride > 0 &&
         first_stride <= FastPrp::kMaxDomain &&
         first_stride % (kAesBlockBits << (increments - 1)) == 0;
}

uint32_t* Entries(SecretBuffer& table) {
  return reinterpret_cast<uint32_t*>(table.ExposeForWriting());
}

}  // namespace

absl::StatusOr<FastPrp> FastPrp::Create(const Secret& key, uint64_t n) {
  if (key.size() != 16 && key.size() != 32) {
    return absl::InvalidArgumentError("a FastPRP key has 16 or 32 bytes");
  }
  if (n < 1 || n > kMaxDomain) {
    return absl::InvalidArgumentError("FastPRP takes a domain of 1 to 2^36 values");
  }
  // Each copy of a key must be wiped, and a card's key serves one value.
  const absl::StatusOr<Aes> aes = Aes::Create(key);
  if (!aes.ok()) return aes.status();
  return FastPrp(*aes, n, nullptr);
}

uint64_t FastPrp::PaperStride(uint64_t n) {
  return static_cast<uint64_t>(std::ceil(2 * std::sqrt(static_cast<double>(n))));
}

size_t FastPrp::IncrementBytes(uint64_t n, uint64_t first_stride, size_t index) {
  return CounterCache::IncrementBytes(n, first_stride, index);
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
  if (cache_ == nullptr || !CanHave(increments, cache_->first_stride())) {
    return absl::InvalidArgumentError("the cache cannot have that many increments");
  }
  return Extend(*cache_, increments - cache_->increments(), cancel);
}

FastPrp FastPrp::Shrunk(size_t increments) const {
  if (increments >= this->increments()) return {aes_, n_, cache_};
  if (increments == 0) return {aes_, n_, nullptr};
  auto cache = std::make_shared<CounterCache>(*cache_);
  cache->Shrink(increments);
  return {aes_, n_, std::move(cache)};
}

absl::StatusOr<FastPrp> FastPrp::WithTable(CancelCheck cancel) const {
  if (n_ > kMaxTableDomain) return absl::InvalidArgumentError("a table has at most 2^20 values");
  RIFFLE_ASSIGN_OR_RETURN(SecretBuffer table, SecretBuffer::Allocate(TableBytes(n_)));
  uint32_t* const entries = Entries(table);
  std::array<uint64_t, 1024> piece;
  for (uint64_t first = 0; first < n_; first += piece.size()) {
    RIFFLE_RETURN_IF_ERROR(cancel());
    const auto images = std::span(piece).first(std::min(piece.size(), n_ - first));
    std::iota(images.begin(), images.end(), first);
    RIFFLE_RETURN_IF_ERROR(Apply(Direction::kForward, images, cancel));
    for (size_t i = 0; i < images.size(); ++i) {
      entries[first + i] = images[i];
      entries[n_ + images[i]] = first + i;
    }
  }
  Wipe(piece.data(), sizeof(piece));
  FastPrp result = *this;
  result.table_ = std::make_shared<SecretBuffer>(std::move(table));
  return result;
}

absl::Status FastPrp::CompressIncrement(size_t index, ByteSink sink) const {
  if (index >= increments()) return absl::InvalidArgumentError("the cache has no such increment");
  return CompressLastIncrement(*Shrunk(index + 1).cache_, sink);
}

absl::StatusOr<FastPrp> FastPrp::GrownFromCompressed(uint64_t first_stride, ByteSource source,
                                                     CancelCheck cancel) const {
  CounterCache cache = cache_ == nullptr ? CounterCache(n_, first_stride) : *cache_;
  if (cache.first_stride() != first_stride || !CanHave(increments() + 1, first_stride)) {
    return absl::InvalidArgumentError("the increment does not fit the cache");
  }
  RIFFLE_RETURN_IF_ERROR(cache.Grow());
  const auto read = [&](std::span<uint8_t> buffer) -> absl::StatusOr<size_t> {
    RIFFLE_RETURN_IF_ERROR(cancel());
    return source(buffer);
  };
  RIFFLE_RETURN_IF_ERROR(DecompressLastIncrement(aes_, cache, read));
  RIFFLE_RETURN_IF_ERROR(FillEdges(aes_, cache, 1, cancel));
  return FastPrp(aes_, n_, std::make_shared<const CounterCache>(std::move(cache)));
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
  if (table_ != nullptr) {
    const uint32_t* const entries = Entries(*table_) + (direction == Direction::kForward ? 0 : n_);
    for (uint64_t& value : values) value = entries[value];
    return absl::OkStatus();
  }
  const FastPrpKernel& kernel = FastPrpKernelFor(aes_.backend());
  const auto walk = direction == Direction::kForward ? kernel.permute : kernel.unpermute;
  absl::Status status;
  auto is_cancelled = [&] { return !(status = cancel()).ok(); };
  walk(ExposeView(), values.data(), values.size(), Interrupt::From(is_cancelled));
  // A half-permuted value must not be taken for a result.
  if (!status.ok()) std::ranges::fill(values, 0);
  return status;
}

absl::StatusOr<uint64_t> FastPrp::ApplyToOne(Direction direction, uint64_t value) const {
  RIFFLE_RETURN_IF_ERROR(Apply(direction, {&value, 1}));
  return value;
}

PermutationView FastPrp::ExposeView() const {
  const std::span<const CachedLevel> levels =
      cache_ == nullptr ? std::span<const CachedLevel>() : cache_->levels();
  return {&aes_.ExposeRoundKeys(), n_, levels.data(), levels.size()};
}

size_t FastPrp::increments() const { return cache_ == nullptr ? 0 : cache_->increments(); }

uint64_t FastPrp::stride() const {
  return cache_ == nullptr ? 0 : cache_->first_stride() >> (cache_->increments() - 1);
}

size_t FastPrp::cache_bytes() const { return cache_ == nullptr ? 0 : cache_->bytes(); }

}  // namespace riffle
