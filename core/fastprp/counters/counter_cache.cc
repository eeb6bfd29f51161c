#include "core/fastprp/counters/counter_cache.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "core/aes/round_keys.h"
#include "core/base/status_macros.h"

namespace riffle {
namespace {

// Hands out consecutive arrays from a buffer or, with none, just measures them.
class Carver {
 public:
  explicit Carver(std::byte* buffer) : buffer_(buffer) {}

  template <typename T>
  T* Take(size_t count) {
    const size_t start = (used_ + alignof(T) - 1) / alignof(T) * alignof(T);
    used_ = start + count * sizeof(T);
    return buffer_ == nullptr ? nullptr : reinterpret_cast<T*>(buffer_ + start);
  }
  size_t used() const { return used_; }

 private:
  std::byte* buffer_;
  size_t used_ = 0;
};

void Halve(CachedLevel& level, Carver& carver) {
  std::shift_right(std::begin(level.arrays), std::end(level.arrays), 1);
  level.arrays[0] = carver.Take<int16_t>(level.last_counter);
  level.stride /= 2;
  level.last_counter *= 2;
  ++level.halvings;
}

CachedLevel NewLevel(uint64_t n, size_t depth, uint64_t stride, Carver& carver) {
  CachedLevel level = {.origin = depth * n / stride * stride, .stride = stride};
  level.last_counter = ((depth + 1) * n - level.origin + stride - 1) / stride;
  level.directory =
      carver.Take<int32_t>((level.last_counter * stride >> CachedLevel::kDirectoryShift) + 1);
  level.edges = carver.Take<int32_t>((size_t{1} << depth) + 1);
  level.arrays[0] = carver.Take<int16_t>(level.last_counter + 1);
  return level;
}

// Brings `levels` to `stride` with an increment in `buffer`, and returns its size.
size_t LayOut(uint64_t n, uint64_t stride, std::byte* buffer, std::vector<CachedLevel>& levels) {
  Carver carver(buffer);
  for (CachedLevel& level : levels) Halve(level, carver);
  while (levels.size() < CounterCache::LevelsFor(n, stride)) {
    levels.push_back(NewLevel(n, levels.size(), stride, carver));
  }
  return carver.used();
}

}  // namespace

size_t CounterCache::LevelsFor(uint64_t n, uint64_t stride) {
  size_t levels = 0;
  while (stride << levels < n) ++levels;
  return levels;
}

size_t CounterCache::IncrementBytes(uint64_t n, uint64_t first_stride, size_t index) {
  std::vector<CachedLevel> levels;
  size_t bytes = 0;
  for (size_t i = 0; i <= index; ++i) bytes = LayOut(n, first_stride >> i, nullptr, levels);
  return bytes;
}

absl::Status CounterCache::Grow() {
  const size_t index = increments();
  CHECK_LE(index, CachedLevel::kMaxHalvings);
  CHECK_EQ(first_stride_ % (kAesBlockBits << index), 0U);
  RIFFLE_ASSIGN_OR_RETURN(SecretBuffer buffer,
                          SecretBuffer::Allocate(IncrementBytes(n_, first_stride_, index)));
  increments_.push_back(std::make_shared<SecretBuffer>(std::move(buffer)));
  AddLevels(index);
  return absl::OkStatus();
}

void CounterCache::Shrink(size_t count) {
  CHECK_LE(count, increments());
  increments_.resize(count);
  levels_.clear();
  for (size_t index = 0; index < increments(); ++index) AddLevels(index);
}

size_t CounterCache::bytes() const {
  size_t bytes = 0;
  for (const auto& increment : increments_) bytes += increment->size();
  return bytes;
}

void CounterCache::AddLevels(size_t index) {
  LayOut(n_, first_stride_ >> index, increments_[index]->ExposeForWriting(), levels_);
}

}  // namespace riffle
