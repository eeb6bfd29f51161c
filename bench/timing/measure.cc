// Usage: measure FORMAT FIXED_VALUE tokenize|detokenize fast|constant_time COUNT
//
// Times COUNT calls of one value each: at random either FIXED_VALUE or a random
// value of its length. Prints the backend's name on a line, and then a 64-bit
// integer for each call: twice its time stamp ticks, plus 1 for a random value.

#include <x86intrin.h>

#include <cstdint>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "core/aes/backend.h"
#include "core/format/registry.h"
#include "core/token/tokenizer.h"

namespace riffle {
namespace {

constexpr size_t kWarmUpCalls = 10'000;
constexpr size_t kCacheBytes = 64 << 20;

// Random digits whose domain is as large as that of `like`, since its size is public.
std::string RandomValue(const Format& format, std::string_view like, std::mt19937_64& random) {
  const auto domain_size = [&](std::string_view value) {
    Ranked ranked;
    CHECK(!format.Split(Direction::kForward, value, ranked).has_value());
    return ranked.domain.n;
  };
  std::string value(like);
  do {
    for (char& digit : value) digit = static_cast<char>('0' + random() % 10);
  } while (domain_size(value) != domain_size(like));
  return value;
}

uint64_t Ticks() {
  _mm_lfence();
  const uint64_t ticks = __rdtsc();
  _mm_lfence();
  return ticks;
}

std::vector<uint64_t> Measure(const Profile& profile, std::string_view fixed, Direction direction,
                              size_t count) {
  CacheStore caches(kCacheBytes);
  CHECK_OK(caches.Warm(profile.WarmCaches()));
  // Grow the cache as a server would.
  caches.Rebalance(CacheStore::Clock::now(), kCacheBytes);
  while (caches.Work()) {
  }
  const KeyVersion* const key = profile.FindVersion(0).value()->key;

  // Both classes' values are made beforehand, and read from one array.
  std::mt19937_64 random(std::random_device{}());
  std::vector<uint64_t> records(kWarmUpCalls + count);
  std::string values;
  for (uint64_t& is_random : records) {
    is_random = random() % 2;
    values += is_random != 0 ? RandomValue(profile.format(), fixed, random) : std::string(fixed);
  }

  for (size_t i = 0; i < records.size(); ++i) {
    const std::string_view value = std::string_view(values).substr(i * fixed.size(), fixed.size());
    Tokenizer tokenizer(direction, {{&profile, key, value}}, &caches,
                        profile.settings().constant_time);
    Allowance allowance;
    const uint64_t start = Ticks();
    const absl::Status status = tokenizer.Run(allowance);
    records[i] += 2 * (Ticks() - start);
    CHECK_OK(status);
    CHECK_EQ(tokenizer.outputs()[0].value.size(), fixed.size());
  }
  records.erase(records.begin(), records.begin() + kWarmUpCalls);
  return records;
}

void Run(const std::vector<std::string>& arguments) {
  size_t count = 0;
  CHECK(arguments.size() == 5 && absl::SimpleAtoi(arguments[4], &count)) << "run ./dev timing";
  Keyring keyring;
  CHECK_OK(keyring.Add(kDefaultKeyName, kDefaultKeyVersion, Secret::Random(32).value()));
  ProfileSettings settings = {.name = arguments[0],
                              .format = MakeFormat(arguments[0], {}).value(),
                              .constant_time = arguments[3] == "constant_time"};
  if (settings.name == "digits") settings.warm = {std::to_string(arguments[1].size())};
  const Profile profile = Profile::Create(settings, keyring).value();
  const Direction direction =
      arguments[2] == "tokenize" ? Direction::kForward : Direction::kInverse;
  const std::vector<uint64_t> records = Measure(profile, arguments[1], direction, count);
  std::cout << BackendName(ActiveBackend().value()) << '\n';
  std::cout.write(reinterpret_cast<const char*>(records.data()),
                  static_cast<std::streamsize>(records.size() * sizeof(uint64_t)));
}

}  // namespace
}  // namespace riffle

int main(int argc, char** argv) {
  riffle::Run({argv + 1, argv + argc});
  return 0;
}
