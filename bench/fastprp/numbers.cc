// The ciphers alone: scanning, building caches, and permuting integers.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "core/fastprp/fastprp.h"
#include "core/fastprp/kernel.h"
#include "core/ff1/ff1_domain.h"

namespace riffle {
namespace {

constexpr size_t kBatch = 1000;
constexpr uint64_t kScanBlocks = 24 << 10;
// Of a linear congruential generator: that of Knuth's MMIX.
constexpr uint64_t kMultiplier = 6364136223846793005;
constexpr uint64_t kNineDigits = 1'000'000'000;
constexpr uint64_t kSixteenDigits = 10'000'000'000'000'000;
constexpr uint64_t kIssuableSsns = uint64_t{898} * 99 * 9999;

Aes AnyAes() { return Aes::Create(Secret(16)).value(); }
FastPrp Uncached(uint64_t n) { return FastPrp::Create(Secret(16), n).value(); }

void CountItems(benchmark::State& state, uint64_t each_iteration) {
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(each_iteration));
}

// In the next four, an item is an AES block.

void Keystream(benchmark::State& state) {
  const Aes aes = AnyAes();
  // Small enough for the first-level cache.
  alignas(64) std::array<AesBlock, kScanBlocks / 32> blocks;
  for (auto _ : state) {
    aes.Keystream(0, blocks);
    benchmark::DoNotOptimize(blocks);
  }
  CountItems(state, blocks.size());
}
BENCHMARK(Keystream);

void Scan(benchmark::State& state) {
  const Aes aes = AnyAes();
  for (auto _ : state) {
    benchmark::DoNotOptimize(
        FastPrpKernelFor(aes.backend())
            .count_ones(aes.ExposeRoundKeys(), 0, kScanBlocks * kAesBlockBits));
  }
  CountItems(state, kScanBlocks);
}
BENCHMARK(Scan);

#ifdef __x86_64__
// The instructions of the paper's Figure 6, once for each block.
void Figure6(benchmark::State& state) {
  using Block = uint64_t __attribute__((vector_size(16), may_alias));
  const Aes aes = AnyAes();
  const auto* const keys = reinterpret_cast<const Block*>(aes.ExposeRoundKeys().words);
  for (auto _ : state) {
    uint64_t ones = 0;
    for (uint64_t i = 0; i < kScanBlocks; ++i) {
      Block block = Block{i, 0} ^ keys[0];
      _Pragma("GCC unroll 9") for (size_t round = 1; round < 10; ++round) {
        asm("aesenc %1, %0" : "+x"(block) : "x"(keys[round]));
      }
      uint64_t low = 0;
      uint64_t high = 0;
      asm("aesenclast %3, %0; movq %0, %1; psrldq $8, %0; movq %0, %2; popcnt %1, %1; popcnt %2, %2"
          : "+x"(block), "=r"(low), "=r"(high)
          : "x"(keys[10]));
      ones += low + high;
    }
    benchmark::DoNotOptimize(ones);
  }
  CountItems(state, kScanBlocks);
}
BENCHMARK(Figure6);
#endif

void Build(benchmark::State& state, uint64_t n, uint64_t stride) {
  const FastPrp uncached = Uncached(n);
  FastPrp prp = uncached;
  for (auto _ : state) prp = uncached.WithCache(stride).value();
  const PermutationView view = prp.ExposeView();
  CountItems(state, view.cached_levels * n / kAesBlockBits);

  size_t compressed = 0;
  CHECK_OK(prp.CompressIncrement(0, [&](std::span<const uint8_t> bytes) {
    compressed += bytes.size();
    return absl::OkStatus();
  }));
  state.counters["bytes"] = static_cast<double>(prp.cache_bytes());
  state.counters["compressed"] = static_cast<double>(compressed);
  // The paper's count. Ours is a little higher.
  const uint64_t counters = view.cached_levels * (n / stride);
  state.counters["counters"] = static_cast<double>(counters);
}

// Each read waits for the one before, in about as much memory as the SSN cache has.
void MemoryLatency(benchmark::State& state) {
  constexpr int kAddressBits = 25;
  static auto& buffer =
      *new SecretBuffer(SecretBuffer::Allocate(size_t{1} << kAddressBits).value());
  static uint64_t random = 1;
  std::byte* const bytes = buffer.ExposeForWriting();
  if (bytes[0] == std::byte{0}) std::fill_n(bytes, buffer.size(), std::byte{1});
  for (auto _ : state) {
    random = random * kMultiplier + std::to_integer<uint64_t>(bytes[random >> (64 - kAddressBits)]);
    benchmark::DoNotOptimize(random);
  }
}
BENCHMARK(MemoryLatency);

// Values never repeat, so neither a CPU cache nor the branch predictor learns them.
void TimeValues(benchmark::State& state, uint64_t n, size_t batch,
                const std::function<void(std::span<uint64_t>)>& apply) {
  static uint64_t random = 1;
  std::vector<uint64_t> values(batch);
  for (auto _ : state) {
    for (uint64_t& value : values) {
      random = random * kMultiplier + 1;
      value = static_cast<unsigned __int128>(random) * n >> 64;
    }
    apply(values);
  }
  CountItems(state, batch);
}

// A cache whose increments are `halvings` + 1 strides, down to `finest`.
struct Cache {
  uint64_t n;
  uint64_t finest;
  size_t halvings;

  // Built once, on first use.
  FastPrp AtStride(uint64_t stride) const {
    static auto& built = *new std::map<std::pair<uint64_t, uint64_t>, FastPrp>;
    if (stride == 0) return Uncached(n);
    if (!built.contains({n, finest})) {
      built.emplace(std::pair(n, finest), Uncached(n).WithCache(finest, halvings).value());
    }
    FastPrp prp = built.at({n, finest});
    while (prp.stride() < stride && prp.increments() > 1) prp = prp.Shrunk(prp.increments() - 1);
    return prp;
  }
};

// Registers NAME/DIRECTION/BATCH.
void AddFastPrp(const std::string& name, Cache cache, uint64_t stride) {
  for (const Direction direction : {Direction::kForward, Direction::kInverse}) {
    for (const size_t batch : {size_t{1}, kBatch}) {
      const char* const way = direction == Direction::kForward ? "/forward/" : "/inverse/";
      benchmark::RegisterBenchmark(absl::StrCat(name, way, batch), [=](benchmark::State& state) {
        const FastPrp prp = cache.AtStride(stride);
        TimeValues(state, cache.n, batch,
                   [&](std::span<uint64_t> values) { CHECK_OK(prp.Apply(direction, values)); });
        state.counters["bytes"] = static_cast<double>(prp.cache_bytes());
      });
    }
  }
}

void AddStrides(const std::string& name, Cache cache) {
  for (size_t i = 0; i <= cache.halvings; ++i) {
    AddFastPrp(absl::StrCat(name, "/", cache.finest << i), cache, cache.finest << i);
  }
}

void Ff1OnDomain(benchmark::State& state) {
  const Ff1Domain ff1 = Ff1Domain::Create(Secret(32), kSixteenDigits, "").value();
  TimeValues(state, kSixteenDigits, kBatch,
             [&](std::span<uint64_t> values) { ff1.ApplyToWords(Direction::kForward, values); });
}
BENCHMARK(Ff1OnDomain);

void Ff1InRadix10(benchmark::State& state) {
  const Ff1 ff1 = Ff1::Create(AnyAes(), 10, 16, "").value();
  TimeValues(state, kSixteenDigits, kBatch,
             [&](std::span<uint64_t> values) { ff1.ApplyToWords(Direction::kForward, values); });
}
BENCHMARK(Ff1InRadix10);

[[maybe_unused]] const bool kIsRegistered = [] {
  for (int bits = 11; bits <= 31; bits += 2) {
    const uint64_t n = uint64_t{1} << bits;
    const uint64_t stride = FastPrp::PaperStride(n);
    benchmark::RegisterBenchmark(absl::StrCat("Table2/", bits), Build, n, stride);
    AddFastPrp(absl::StrCat("Figure7/", bits), {n, stride, 0}, stride);
  }
  benchmark::RegisterBenchmark("Compression", Build, uint64_t{1} << 31, 1 << 16);
  benchmark::RegisterBenchmark("Build/paper", Build, kNineDigits,
                               FastPrp::PaperStride(kNineDigits));
  benchmark::RegisterBenchmark("Build/finest", Build, kNineDigits, 1024);
  AddStrides("Figure9", {uint64_t{1} << 25, 256, 9});
  AddStrides("SsnDomain", {kIssuableSsns, 256, 10});
  AddFastPrp("NineDigits", {kNineDigits, 1024, 8}, 1024);
  AddFastPrp("CardDomain", {100'000, 0, 0}, 0);
  return true;
}();

}  // namespace
}  // namespace riffle
