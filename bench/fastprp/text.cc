// Text in and text out, through the Tokenizer as the server calls it.
// Benchmarks are named Text/FORMAT/DIRECTION/BATCH.

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "benchmark/benchmark.h"
#include "core/format/registry.h"
#include "core/token/tokenizer.h"

namespace riffle {
namespace {

constexpr size_t kBudget = 64 << 20;
constexpr size_t kBatch = 1000;
// Together they read many times more lines of a cache than the CPU's caches hold.
constexpr size_t kValues = 256 * kBatch;

std::string RandomSsn(std::mt19937_64& random) {
  const uint64_t area = 1 + random() % 898;
  const uint64_t group = 1 + random() % 99;
  return absl::StrFormat("%03d-%02d-%04d", area < 666 ? area : area + 1, group,
                         1 + random() % 9999);
}

std::string RandomSixteenDigits(std::mt19937_64& random) {
  return absl::StrFormat("%016d", random() % 10'000'000'000'000'000);
}

// One profile, with synthetic values and a cache grown as far as the store allows.
class Workload {
 public:
  Workload(const std::string& format, std::string (*make_value)(std::mt19937_64&))
      : profile_(MakeProfile(format)), key_(profile_.FindVersion(0).value()->key) {
    std::mt19937_64 random(1);
    for (size_t i = 0; i < kValues; ++i) text_ += make_value(random);
    CHECK_OK(caches_.Warm(profile_.WarmCaches()));
    for (size_t done = 0; done < 20 * kBatch; done += kBatch) Run(Direction::kForward, kBatch);
    caches_.Rebalance(CacheStore::Clock::now(), kBudget);
    while (caches_.Work()) {
    }
  }

  void Run(Direction direction, size_t batch) {
    const size_t length = text_.size() / kValues;
    if (next_ + batch > kValues) next_ = 0;
    std::vector<TokenInput> inputs;
    inputs.reserve(batch);
    while (inputs.size() < batch) {
      inputs.push_back({&profile_, key_, std::string_view(&text_[length * next_++], length), ""});
    }
    Tokenizer tokenizer(direction, std::move(inputs), &caches_);
    Allowance allowance;
    CHECK_OK(tokenizer.Run(allowance));
    for (const TokenOutput& output : tokenizer.outputs()) CHECK_EQ(output.value.size(), length);
  }

  size_t cache_bytes() const {
    size_t bytes = 0;
    for (const CacheInfo& cache : caches_.List()) bytes += cache.bytes;
    return bytes;
  }

 private:
  Profile MakeProfile(const std::string& format) {
    CHECK_OK(keyring_.Add(kDefaultKeyName, kDefaultKeyVersion, Secret(Keyring::kSecretBytes)));
    return Profile::Create({.name = format, .format = MakeFormat(format, {}).value()}, keyring_)
        .value();
  }

  Keyring keyring_;
  Profile profile_;
  const KeyVersion* key_;
  CacheStore caches_{kBudget};
  std::string text_;
  size_t next_ = 0;
};

// Each is made on first use.
Workload& Ssns() {
  static auto& workload = *new Workload("ssn", RandomSsn);
  return workload;
}
Workload& Cards() {
  static auto& workload = *new Workload("card", RandomSixteenDigits);
  return workload;
}
Workload& SixteenDigits() {
  static auto& workload = *new Workload("digits", RandomSixteenDigits);
  return workload;
}

void Time(benchmark::State& state, Workload& (*get_workload)(), Direction direction, size_t batch) {
  Workload& workload = get_workload();
  for (auto _ : state) workload.Run(direction, batch);
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(batch));
  state.counters["bytes"] = static_cast<double>(workload.cache_bytes());
}

[[maybe_unused]] const bool kIsRegistered = [] {
  for (const auto& [format, get_workload] :
       {std::pair("ssn", &Ssns), std::pair("card", &Cards), std::pair("digits", &SixteenDigits)}) {
    for (const size_t batch : {size_t{1}, kBatch}) {
      benchmark::RegisterBenchmark(absl::StrCat("Text/", format, "/forward/", batch), Time,
                                   get_workload, Direction::kForward, batch);
      benchmark::RegisterBenchmark(absl::StrCat("Text/", format, "/inverse/", batch), Time,
                                   get_workload, Direction::kInverse, batch);
    }
  }
  return true;
}();

}  // namespace
}  // namespace riffle
