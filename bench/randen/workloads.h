// The four workloads of the Randen paper (section 7.3), for any generator of
// 64-bit words. One item is one word.

#ifndef RIFFLE_BENCH_RANDEN_WORKLOADS_H_
#define RIFFLE_BENCH_RANDEN_WORKLOADS_H_

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "benchmark/benchmark.h"

namespace riffle::workloads {

// The size of a bulk fill, and of a typical chunk of a served stream.
inline constexpr size_t kFillBytes = size_t{64} << 10;

// 400 KB of 32-bit items.
inline constexpr size_t kItems = 100'000;

// The paper multiplies and shifts, and accepts the tiny bias.
inline uint64_t Below(uint64_t limit, uint64_t word) { return __uint128_t{word} * limit >> 64; }

// 800 KB of words.
template <typename Engine>
void Loop(benchmark::State& state, Engine& engine) {
  for (auto _ : state) {
    uint64_t sum = 0;
    for (size_t i = 0; i < kItems; ++i) sum += engine();
    benchmark::DoNotOptimize(sum);
  }
  state.SetItemsProcessed(state.iterations() * kItems);
}

template <typename Engine>
void Shuffle(benchmark::State& state, Engine& engine) {
  std::vector<uint32_t> items(kItems);
  std::iota(items.begin(), items.end(), 0);
  for (auto _ : state) {
    for (size_t i = kItems - 1; i > 0; --i) std::swap(items[i], items[Below(i + 1, engine())]);
    benchmark::DoNotOptimize(items.data());
  }
  state.SetItemsProcessed(state.iterations() * (kItems - 1));
}

// Keeps 80 KB of the items.
template <typename Engine>
void Reservoir(benchmark::State& state, Engine& engine) {
  constexpr size_t kKept = kItems / 5;
  std::vector<uint32_t> items(kItems);
  std::iota(items.begin(), items.end(), 0);
  for (auto _ : state) {
    std::vector<uint32_t> kept(items.begin(), items.begin() + kKept);
    for (size_t i = kKept; i < kItems; ++i) {
      if (const uint64_t place = Below(i + 1, engine()); place < kKept) kept[place] = items[i];
    }
    benchmark::DoNotOptimize(kept.data());
  }
  state.SetItemsProcessed(state.iterations() * (kItems - kKept));
}

// Estimates pi from 200,000 words.
template <typename Engine>
void MonteCarlo(benchmark::State& state, Engine& engine) {
  for (auto _ : state) {
    size_t inside = 0;
    for (size_t i = 0; i < kItems; ++i) {
      const double x = static_cast<double>(engine() >> 11) * 0x1p-53;
      const double y = static_cast<double>(engine() >> 11) * 0x1p-53;
      inside += x * x + y * y < 1;
    }
    benchmark::DoNotOptimize(inside);
  }
  state.SetItemsProcessed(state.iterations() * 2 * kItems);
}

// Uses the generator's own bulk call, if it has one.
template <typename Engine>
void Fill(benchmark::State& state, Engine& engine) {
  std::vector<uint64_t> words(kFillBytes / sizeof(uint64_t));
  for (auto _ : state) {
    if constexpr (requires { &Engine::Fill; }) {
      engine.Fill({reinterpret_cast<uint8_t*>(words.data()), kFillBytes});
    } else {
      for (uint64_t& word : words) word = engine();
    }
    benchmark::DoNotOptimize(words.data());
  }
  state.SetItemsProcessed(state.iterations() * words.size());
}

// Registers "Loop/`name`" and the rest, for the generator that make() returns.
template <typename Make>
void Register(const std::string& name, Make make) {
  using Engine = decltype(make());
  const auto add = [&](const std::string& workload, void (*run)(benchmark::State&, Engine&)) {
    benchmark::RegisterBenchmark(workload + "/" + name, [make, run](benchmark::State& state) {
      Engine engine = make();
      run(state, engine);
    });
  };
  add("Loop", Loop<Engine>);
  add("Shuffle", Shuffle<Engine>);
  add("Reservoir", Reservoir<Engine>);
  add("MonteCarlo", MonteCarlo<Engine>);
  add("Fill", Fill<Engine>);
}

}  // namespace riffle::workloads

#endif  // RIFFLE_BENCH_RANDEN_WORKLOADS_H_
