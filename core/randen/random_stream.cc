#include "core/randen/random_stream.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/keys/secret.h"

namespace riffle {
namespace {

// Words are fetched this many at a time, which stays in the first-level cache.
constexpr size_t kBatchWords = 960;

// Up to this many times a sample's size, an array of the whole range takes no
// more memory than a hash table of the entries that moved.
constexpr uint64_t kMaxDenseRatio = 4;

// A sample's working memory tells which values were drawn.
template <typename T>
struct WipingAllocator {
  using value_type = T;

  WipingAllocator() = default;
  template <typename U>
  WipingAllocator(const WipingAllocator<U>& /*other*/) {}  // NOLINT(google-explicit-constructor)

  T* allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* data, size_t count) {
    Wipe(data, count * sizeof(T));
    std::allocator<T>().deallocate(data, count);
  }
  bool operator==(const WipingAllocator&) const = default;
};

// Room for a batch of words, wiped on destruction.
class WordBatch {
 public:
  WordBatch() = default;
  WordBatch(const WordBatch&) = delete;
  WordBatch& operator=(const WordBatch&) = delete;
  ~WordBatch() { Wipe(words_, most_taken_ * sizeof(uint64_t)); }

  // Take returns the stream's next words, at most `wanted` of them. Each value
  // needs at least one, so asking for the number of values left never overdraws.
  std::span<uint64_t> Take(RandomStream& stream, size_t wanted) {
    const size_t count = std::min(wanted, kBatchWords);
    most_taken_ = std::max(most_taken_, count);
    stream.Fill({reinterpret_cast<uint8_t*>(words_), count * sizeof(uint64_t)});
    return {words_, count};
  }

 private:
  uint64_t words_[kBatchWords];
  size_t most_taken_ = 0;
};

// Lemire's method ("Fast random integer generation in an interval"). Returns a
// number from 0 to `width`, or nothing for one of the words that would bias it.
inline std::optional<uint64_t> Reduce(uint64_t word, uint64_t width) {
  const uint64_t size = width + 1;
  if (size == 0) return word;
  const __uint128_t product = __uint128_t{word} * size;
  const auto fraction = static_cast<uint64_t>(product);
  // The first test nearly always saves the division.
  if (fraction < size && fraction < -size % size) return std::nullopt;
  return static_cast<uint64_t>(product >> 64);
}

int64_t ValueAt(IntegerRange range, uint64_t index) {
  return static_cast<int64_t>(static_cast<uint64_t>(range.min()) + index);
}

// The first steps of a Fisher-Yates shuffle of `range`. The front of the array
// is `out` itself, and `entry_behind(j)` is a reference to any later entry j.
template <typename EntryBehind>
absl::Status ShuffleFront(RandomStream& stream, IntegerRange range, std::span<int64_t> out,
                          CancelCheck cancel, EntryBehind entry_behind) {
  for (size_t i = 0; i < out.size(); ++i) out[i] = ValueAt(range, i);
  WordBatch batch;
  for (size_t i = 0; i < out.size();) {
    RIFFLE_RETURN_IF_ERROR(cancel());
    for (const uint64_t word : batch.Take(stream, out.size() - i)) {
      const std::optional<uint64_t> distance = Reduce(word, range.width() - i);
      if (!distance) continue;
      const uint64_t j = i + *distance;
      std::swap(out[i], j < out.size() ? out[j] : entry_behind(j));
      ++i;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<IntegerRange> IntegerRange::Create(int64_t min, int64_t max) {
  if (min > max) {
    return absl::InvalidArgumentError(
        absl::StrCat("the range is empty: its min, ", min, ", is above its max, ", max));
  }
  return IntegerRange(min, static_cast<uint64_t>(max) - static_cast<uint64_t>(min));
}

absl::Status IntegerRange::CheckSampleSize(uint64_t count) const {
  if (count == 0 || count - 1 <= width_) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("a sample of ", count, " is larger than its range, which holds ", width_ + 1));
}

void RandomStream::FillIntegers(IntegerRange range, std::span<int64_t> out) {
  WordBatch batch;
  for (size_t i = 0; i < out.size();) {
    for (const uint64_t word : batch.Take(*this, out.size() - i)) {
      if (const auto index = Reduce(word, range.width())) out[i++] = ValueAt(range, *index);
    }
  }
}

void RandomStream::FillDoubles(std::span<double> out) {
  WordBatch batch;
  for (size_t i = 0; i < out.size();) {
    for (const uint64_t word : batch.Take(*this, out.size() - i)) {
      out[i++] = static_cast<double>(word >> 11) * 0x1p-53;
    }
  }
}

absl::Status RandomStream::FillSample(IntegerRange range, std::span<int64_t> out,
                                      CancelCheck cancel) {
  const size_t count = out.size();
  RIFFLE_RETURN_IF_ERROR(range.CheckSampleSize(count));
  if (range.width() / kMaxDenseRatio < count) {
    std::vector<int64_t, WipingAllocator<int64_t>> rest(range.width() + 1 - count);
    for (size_t i = 0; i < rest.size(); ++i) rest[i] = ValueAt(range, count + i);
    return ShuffleFront(*this, range, out, cancel,
                        [&](uint64_t j) -> int64_t& { return rest[j - count]; });
  }
  absl::flat_hash_map<uint64_t, int64_t, absl::Hash<uint64_t>, std::equal_to<>,
                      WipingAllocator<std::pair<const uint64_t, int64_t>>>
      moved;
  // A table of one entry would live in the object, where nothing wipes it.
  moved.reserve(std::max<size_t>(count, 2));
  return ShuffleFront(*this, range, out, cancel, [&](uint64_t j) -> int64_t& {
    return moved.try_emplace(j, ValueAt(range, j)).first->second;
  });
}

uint64_t RandomStream::FillWord() {
  WordBatch batch;
  return batch.Take(*this, 1)[0];
}

}  // namespace riffle
