#include "core/fastprp/counters/compression.h"

#include <cstdint>
#include <utility>

#include "core/base/status_macros.h"
#include "core/fastprp/counters/rice_code.h"
#include "core/fastprp/kernel.h"

// Each surplus is coded as its distance from a prediction. In a level that the
// increment began, that is the surplus before it. In an older level, the new
// counters are the odd ones, and it is the mean of their two neighbours.

namespace riffle {
namespace {

bool IsNew(const CachedLevel& level) { return level.halvings == 0; }
uint64_t Step(const CachedLevel& level) { return IsNew(level) ? 1 : 2; }

int ParameterFor(const CachedLevel& level) {
  return RiceParameter(level.stride / (IsNew(level) ? 4 : 8));
}

int64_t Predict(const CachedLevel& level, uint64_t index) {
  const int64_t before = level.SurplusAtCounter(index - 1);
  return IsNew(level) ? before : (before + level.SurplusAtCounter(index + 1)) >> 1;
}

// The surplus at `offset`, by a scan from counter `index`, which is not after it.
int64_t ScanFrom(const Aes& aes, const CachedLevel& level, uint64_t index, uint64_t offset) {
  const uint64_t start = index * level.stride;
  const uint64_t ones =
      FastPrpKernelFor(aes.backend())
          .count_ones(aes.ExposeRoundKeys(), level.origin + start, level.origin + offset);
  return level.SurplusAtCounter(index) + static_cast<int64_t>(ones - (offset - start) / 2);
}

void DecompressLevel(const Aes& aes, const CachedLevel& shared_level, RiceReader& reader) {
  const CachedLevel level = shared_level;
  const int k = ParameterFor(level);
  uint64_t entry = 1;
  uint64_t last = 0;
  for (uint64_t index = 1; index <= level.last_counter && reader.ok(); index += Step(level)) {
    const int64_t surplus = Predict(level, index) + reader.Read(k);
    for (; IsNew(level) && entry << CachedLevel::kDirectoryShift <= index * level.stride; ++entry) {
      const uint64_t offset = entry << CachedLevel::kDirectoryShift;
      level.directory[entry] = static_cast<int32_t>(
          offset == index * level.stride ? surplus : ScanFrom(aes, level, index - 1, offset));
    }
    const int64_t counter = surplus - level.DirectoryEntry(index);
    if (!std::in_range<int16_t>(counter)) reader.Fail();
    *level.Counter(index) = static_cast<int16_t>(counter);
    last = index;
  }
  // A last guard against another key's counters.
  if (reader.ok() &&
      level.SurplusAtCounter(last) != ScanFrom(aes, level, last - 1, last * level.stride)) {
    reader.Fail();
  }
}

}  // namespace

absl::Status CompressLastIncrement(const CounterCache& cache, ByteSink sink) {
  RiceWriter writer(sink);
  for (const CachedLevel& level : cache.levels()) {
    const int k = ParameterFor(level);
    for (uint64_t index = 1; index <= level.last_counter && writer.ok(); index += Step(level)) {
      writer.Write(level.SurplusAtCounter(index) - Predict(level, index), k);
    }
  }
  return writer.Finish();
}

absl::Status DecompressLastIncrement(const Aes& aes, CounterCache& cache, ByteSource source) {
  RiceReader reader(source);
  for (const CachedLevel& level : cache.levels()) DecompressLevel(aes, level, reader);
  return reader.Finish();
}

}  // namespace riffle
