#include <cstdint>
#include <string>

#include "benchmark/benchmark.h"
#include "core/aes/backend.h"

namespace {

// One item is one cycle. A virtual machine has no cycle counter, and the time
// stamp counter ignores turbo, so this times a chain of 3-cycle multiplications.
void Clock(benchmark::State& state) {
  constexpr int64_t kChain = 1000;
  uint64_t product = 3;
  for (auto _ : state) {
    _Pragma("GCC unroll 50") for (int64_t i = 0; i < kChain; ++i) {
      product *= product;
      asm volatile("" : "+r"(product));
    }
  }
  state.SetItemsProcessed(state.iterations() * kChain * 3);
}
BENCHMARK(Clock);

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("aes_backend",
                              std::string(riffle::BackendName(riffle::ActiveBackend().value())));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
