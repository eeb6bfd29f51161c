#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "core/fastprp/fastprp.h"
#include "server/cache/cache_file.h"
#include "tools/fuzz/targets.h"

namespace riffle::fuzz {
namespace {

// A cache, and its next increment in both forms.
struct Increment {
  Archive::Id id;
  FastPrp before;
  std::string counters;
  std::string file;
};

std::string Compress(const FastPrp& prp, size_t index) {
  std::string bytes;
  CHECK_OK(prp.CompressIncrement(index, [&](std::span<const uint8_t> piece) {
    bytes.append(piece.begin(), piece.end());
    return absl::OkStatus();
  }));
  return bytes;
}

std::vector<Increment> MakeIncrements() {
  constexpr size_t kHalvings = 2;
  // From a cache with no levels to one whose levels have several directory entries.
  constexpr std::pair<uint64_t, uint64_t> kSizesAndStrides[] = {
      {100, 128}, {1000, 128}, {20'011, 384}, {9'000'011, 256'000}};
  std::vector<Increment> increments;
  for (const auto& [n, stride] : kSizesAndStrides) {
    const FastPrp prp = FastPrp::Create(Secret(32), n)->WithCache(stride, kHalvings).value();
    for (size_t index = 0; index <= kHalvings; ++index) {
      Archive::Id id = {{}, Secret(32), stride << kHalvings};
      File file = MemoryFile("");
      CHECK_OK(server::WriteCacheFile(id, prp, index, file, NeverCancel));
      increments.push_back(
          {std::move(id), prp.Shrunk(index), Compress(prp, index), Contents(file)});
    }
  }
  return increments;
}

uint8_t TakeByte(std::string_view& input) {
  if (input.empty()) return 0;
  return std::exchange(input, input.substr(1)).front();
}

const Increment& TakeIncrement(std::string_view& input) {
  static const std::vector<Increment> increments = MakeIncrements();
  return increments[TakeByte(input) % increments.size()];
}

std::string Damage(std::string bytes, std::string_view input) {
  bytes.resize(std::max<ptrdiff_t>(std::ssize(bytes) + static_cast<int8_t>(TakeByte(input)), 0));
  while (!input.empty() && !bytes.empty()) {
    size_t offset = TakeByte(input);
    offset |= TakeByte(input) << 8;
    bytes[offset % bytes.size()] ^= TakeByte(input);
  }
  return bytes;
}

// `end` is what the source says when it has no more bytes.
absl::StatusOr<FastPrp> Decode(const Increment& increment, std::string_view bytes,
                               size_t piece_bytes, const absl::Status& end) {
  const auto source = [&](std::span<uint8_t> buffer) -> absl::StatusOr<size_t> {
    if (bytes.empty() && !end.ok()) return end;
    const size_t size = std::min({bytes.size(), buffer.size(), piece_bytes});
    std::copy_n(bytes.begin(), size, buffer.begin());
    bytes.remove_prefix(size);
    return size;
  };
  return increment.before.GrownFromCompressed(increment.id.first_stride, source);
}

}  // namespace

void FuzzCacheFile(std::string_view input) {
  const Increment& increment = TakeIncrement(input);
  const std::string bytes = Damage(increment.file, input);
  File file = MemoryFile(bytes);
  const absl::StatusOr<FastPrp> grown =
      server::ReadCacheFile(increment.id, increment.before, file, NeverCancel);
  if (bytes == increment.file) {
    CHECK(Compress(grown.value(), increment.before.increments()) == increment.counters);
  } else {
    CHECK(absl::IsDataLoss(grown.status())) << grown.status();
  }
}

void FuzzCounters(std::string_view input) {
  const Increment& increment = TakeIncrement(input);
  const std::string bytes = Damage(increment.counters, input);
  const size_t piece_bytes = 1 + input.size();
  // The decoder sees bytes before they are authenticated, and must wait for the verdict.
  CHECK(!Decode(increment, bytes, piece_bytes, absl::DataLossError("forged")).ok());

  // Damage can give other counters, but any counters have only one encoding.
  const absl::StatusOr<FastPrp> grown = Decode(increment, bytes, piece_bytes, absl::OkStatus());
  if (grown.ok()) {
    CHECK(Compress(*grown, increment.before.increments()) == bytes);
  } else {
    CHECK(bytes != increment.counters && absl::IsDataLoss(grown.status())) << grown.status();
  }
}

}  // namespace riffle::fuzz
