// Benchmarks are named MODE/DIRECTION/BATCH/EXPONENT/CACHE, for N = 10^EXPONENT.

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "core/fastprp/constant_time/constant_time_prp.h"
#include "core/ff1/ff1_domain.h"

namespace riffle {
namespace {

// Too many for the branch predictor to learn.
constexpr size_t kValues = 1 << 14;

struct Case {
  bool is_constant_time;
  Direction direction;
  size_t batch;
  uint64_t n;
};

void Time(benchmark::State& state, const Case& test,
          const std::function<void(std::span<uint64_t>)>& apply) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> values(kValues);
  for (uint64_t& value : values) value = random() % test.n;
  size_t next = 0;
  for (auto _ : state) {
    apply(std::span(values).subspan(next, test.batch));
    next = (next + test.batch) % kValues;
  }
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(test.batch));
}

const FastPrp& CachedPrp(uint64_t n, uint64_t stride) {
  static auto& prps = *new std::map<std::pair<uint64_t, uint64_t>, FastPrp>;
  if (!prps.contains({n, stride})) {
    const FastPrp bare = FastPrp::Create(Secret(16), n).value();
    prps.emplace(std::pair(n, stride), stride == 0 ? bare : bare.WithCache(stride).value());
  }
  return prps.at({n, stride});
}

void TimeFastPrp(benchmark::State& state, const Case& test, uint64_t stride) {
  const FastPrp& prp = CachedPrp(test.n, stride);
  Time(state, test, [&](std::span<uint64_t> values) {
    CHECK_OK(test.is_constant_time ? ApplyInConstantTime(prp, test.direction, values).status()
                                   : prp.Apply(test.direction, values));
  });
  state.counters["stride"] = static_cast<double>(stride);
  state.counters["model_ns"] = ConstantTimeCostNs(test.n, stride);
}

void TimeFf1(benchmark::State& state, const Case& test) {
  const Ff1Domain domain = Ff1Domain::Create(Secret(32), test.n, "").value();
  Time(state, test, [&](std::span<uint64_t> values) {
    if (test.is_constant_time) {
      domain.ApplyInConstantTime(test.direction, values);
    } else {
      domain.ApplyToWords(test.direction, values);
    }
  });
}

void RegisterDomains(Case test) {
  test.n = 10'000;
  for (int exponent = 4; exponent <= 10; ++exponent, test.n *= 10) {
    const std::string prefix =
        absl::StrCat(test.is_constant_time ? "constant/" : "fast/",
                     test.direction == Direction::kForward ? "forward/" : "inverse/", test.batch,
                     "/", exponent, "/");
    const auto add = [&](const char* cache, uint64_t stride) {
      benchmark::RegisterBenchmark(prefix + cache, TimeFastPrp, test, stride);
    };
    if (exponent <= 6) add("none", 0);
    if (exponent == 8) benchmark::RegisterBenchmark(prefix + "ff1", TimeFf1, test);
    if (test.is_constant_time) {
      add("half", ConstantTimeStride(test.n) / 2);
      add("best", ConstantTimeStride(test.n));
      add("double", ConstantTimeStride(test.n) * 2);
    } else {
      add("paper", FastPrp::PaperStride(test.n));
    }
  }
}

[[maybe_unused]] const bool kIsRegistered = [] {
  for (const bool is_constant_time : {false, true}) {
    for (const Direction direction : {Direction::kForward, Direction::kInverse}) {
      for (const size_t batch : {1, 64}) RegisterDomains({is_constant_time, direction, batch});
    }
  }
  return true;
}();

}  // namespace
}  // namespace riffle
