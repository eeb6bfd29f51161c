// Usage: measure FORMAT FIXED_VALUE tokenize|detokenize fast|constant_time|same|planted COUNT
//
// Times COUNT calls of one value each, under a new key. They come in pairs, in a
// random order: one of FIXED_VALUE, and one of a random value of its length. The
// last two modes are controls for constant-time mode. In `same` both calls have
// random values, and `planted` adds one branch on a digit.
//
// Prints the backend's name on a line, and then two 32-bit integers for each pair:
// the time stamp ticks of the fixed value's call, and of the other.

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

std::vector<uint32_t> Measure(const Profile& profile, std::string_view fixed, Direction direction,
                              std::string_view mode, size_t count) {
  CacheStore caches(kCacheBytes);
  CHECK_OK(caches.Warm(profile.WarmCaches()));
  // Grow the cache as a server would.
  caches.Rebalance(CacheStore::Clock::now(), kCacheBytes);
  while (caches.Work()) {
  }
  const KeyVersion* const key = profile.FindVersion(0).value()->key;

  // Nothing below but the digits shows a call's class. Each call copies them from
  // the next place in one array to the same buffer, and its time is sorted afterwards.
  std::mt19937_64 random(std::random_device{}());
  std::vector<bool> is_swapped((kWarmUpCalls + count) / 2);
  std::string values;
  for (auto&& swapped : is_swapped) {
    const std::string first =
        mode == "same" ? RandomValue(profile.format(), fixed, random) : std::string(fixed);
    const std::string second = RandomValue(profile.format(), fixed, random);
    swapped = random() % 2 != 0;
    values += swapped ? second + first : first + second;
  }

  const bool is_planted = mode == "planted";
  std::vector<uint32_t> ticks(2 * is_swapped.size());
  std::string value(fixed);
  for (size_t i = 0; i < ticks.size(); ++i) {
    values.copy(value.data(), value.size(), i * value.size());
    Tokenizer tokenizer(direction, {{&profile, key, value}}, &caches,
                        profile.settings().constant_time);
    Allowance allowance;
    const uint64_t start = Ticks();
    if (is_planted && value.back() == '7') asm volatile("nop");
    const absl::Status status = tokenizer.Run(allowance);
    ticks[i] = Ticks() - start;
    CHECK_OK(status);
    CHECK_EQ(tokenizer.outputs()[0].value.size(), fixed.size());
  }
  for (size_t pair = 0; pair < is_swapped.size(); ++pair) {
    if (is_swapped[pair]) std::swap(ticks[2 * pair], ticks[2 * pair + 1]);
  }
  ticks.erase(ticks.begin(), ticks.begin() + kWarmUpCalls);
  return ticks;
}

void Run(const std::vector<std::string>& arguments) {
  size_t count = 0;
  CHECK(arguments.size() == 5 && absl::SimpleAtoi(arguments[4], &count)) << "run ./dev timing";
  Keyring keyring;
  CHECK_OK(keyring.Add(kDefaultKeyName, kDefaultKeyVersion, Secret::Random(32).value()));
  ProfileSettings settings = {.name = arguments[0],
                              .format = MakeFormat(arguments[0], {}).value(),
                              .constant_time = arguments[3] != "fast"};
  if (settings.name == "digits") settings.warm = {std::to_string(arguments[1].size())};
  const Profile profile = Profile::Create(settings, keyring).value();
  const Direction direction =
      arguments[2] == "tokenize" ? Direction::kForward : Direction::kInverse;
  const std::vector<uint32_t> ticks =
      Measure(profile, arguments[1], direction, arguments[3], count);
  std::cout << BackendName(ActiveBackend().value()) << '\n';
  std::cout.write(reinterpret_cast<const char*>(ticks.data()),
                  static_cast<std::streamsize>(ticks.size() * sizeof(uint32_t)));
}

}  // namespace
}  // namespace riffle

int main(int argc, char** argv) {
  riffle::Run({argv + 1, argv + argc});
  return 0;
}
