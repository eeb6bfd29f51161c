#include "core/randen/randen.h"

#include <openssl/bn.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "core/randen/testing/reference.h"
#include "core/testing/testing.h"
#include "core/testing/vectors.h"

namespace riffle {
namespace {

using reference::Branches;
using reference::BranchesOf;

template <typename T>
T Random(std::mt19937_64& random) {
  T value;
  for (uint8_t& byte : value.bytes) byte = random();
  return value;
}

// The first bytes after pi's point, by Euler's series
// pi = 2 + 1/3 (2 + 2/5 (2 + 3/7 (2 + ...))), which gains a bit with each term.
// The table's script uses another formula.
std::vector<uint8_t> PiFraction(size_t size) {
  using Number = std::unique_ptr<BIGNUM, decltype(&BN_free)>;
  const int bits = 8 * (size + 8);
  const Number two(BN_new(), BN_free), pi(BN_new(), BN_free);
  BN_set_bit(two.get(), bits + 1);
  for (int k = bits; k > 0; --k) {
    BN_mul_word(pi.get(), k);
    BN_div_word(pi.get(), 2 * k + 1);
    BN_add(pi.get(), pi.get(), two.get());
  }
  std::vector<uint8_t> bytes(BN_num_bytes(pi.get()));
  BN_bn2bin(pi.get(), bytes.data());
  return {bytes.begin() + 1, bytes.begin() + 1 + size};
}

TEST(RandenTest, PublicKeysArePiButForSixBytes) {
  const std::vector<uint8_t> pi = PiFraction(sizeof(RandenKeys));
  std::map<size_t, int> deviations;
  for (size_t offset = 0; offset < pi.size(); ++offset) {
    // Each key is its 16 bytes reversed.
    const uint8_t byte = kPublicRandenKeys.bytes[offset ^ 15];
    if (byte != pi[offset]) deviations[offset] = byte;
  }
  const std::map<size_t, int> expected = {{1134, 0x18}, {1454, 0xd8}, {1584, 0xa6},
                                          {1654, 0x97}, {1974, 0x0d}, {2149, 0xa1}};
  EXPECT_EQ(deviations, expected);
}

TEST(RandenTest, MatchesKnownKeysAndState) {
  const YAML::Node vectors = LoadVectors("core/randen/testdata/randen.json");
  std::string keys;
  for (const YAML::Node& key : vectors["round_keys"]) keys += key.Scalar();
  EXPECT_EQ(ToHex(kPublicRandenKeys.bytes), keys);

  RandenState state{};
  Randen::Create()->Generate(kPublicRandenKeys, state, 1, nullptr);
  EXPECT_EQ(ToHex(state.bytes), vectors["state_after_one_generate_from_zero"].Scalar());
}

TEST(RandenTest, PermuteMatchesReference) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const auto keys = Random<RandenKeys>(random);
    auto state = Random<RandenState>(random);
    const auto before = std::bit_cast<Branches>(state);
    Randen::Create()->Permute(keys, state);
    const auto after = std::bit_cast<Branches>(state);
    ASSERT_EQ(after, reference::Permute(keys, before));
    ASSERT_EQ(reference::Unpermute(keys, after), before);
  }
}

TEST(RandenTest, PairIsTwoIndependentGenerators) {
  constexpr size_t kCount = 5;
  std::mt19937_64 random(2);
  const auto keys = Random<RandenKeys>(random);
  auto pair = Random<RandenPair>(random);
  Branches states[] = {BranchesOf(pair, 0), BranchesOf(pair, 1)};
  std::vector<uint8_t> expected;
  for (size_t i = 0; i < kCount; ++i) {
    for (Branches& x : states) x = reference::Generate(keys, x);
    for (size_t block = 1; block < kRandenBlocks; ++block) {
      for (const Branches& x : states) {
        expected.insert(expected.end(), x[block].begin(), x[block].end());
      }
    }
  }
  std::vector<uint8_t> out(kCount * RandenPair::kOutputBytes);
  Randen::Create()->Generate(keys, pair, kCount, out.data());
  EXPECT_EQ(out, expected);
  EXPECT_EQ(BranchesOf(pair, 0), states[0]);
  EXPECT_EQ(BranchesOf(pair, 1), states[1]);
}

// Bit i of a pattern says whether branch i has a difference. A round's function
// is active if its even branch is. The XOR's result is active if one input is,
// and may go either way if both are. So the fewest active functions in r rounds
// is a shortest path through r layers of patterns.
TEST(RandenTest, ActiveFunctionsMatchThePapersTable1) {
  constexpr uint32_t kPatterns = 1 << 16;
  constexpr uint32_t kEvenBranches = 0x5555;
  constexpr uint8_t kUnreachable = 200;
  std::vector<uint16_t> shuffled(kPatterns);
  for (uint32_t pattern = 0; pattern < kPatterns; ++pattern) {
    for (size_t i = 0; i < kRandenBlocks; ++i) {
      shuffled[pattern] |= (pattern >> reference::kRandenShuffle[i] & 1) << i;
    }
  }

  std::vector<uint8_t> fewest(kPatterns, 0);
  fewest[0] = kUnreachable;
  std::vector<int> bounds;
  for (int round = 1; round <= 24; ++round) {
    std::vector<uint8_t> next(kPatterns, kUnreachable);
    for (uint32_t pattern = 1; pattern < kPatterns; ++pattern) {
      const uint32_t even = pattern & kEvenBranches;
      const uint32_t may_cancel = pattern & even << 1;
      const int active = fewest[pattern] + std::popcount(even);
      for (uint32_t cancelled = may_cancel;; cancelled = (cancelled - 1) & may_cancel) {
        uint8_t& best = next[shuffled[(pattern | even << 1) ^ cancelled]];
        best = std::min<int>(best, active);
        if (cancelled == 0) break;
      }
    }
    fewest = std::move(next);
    bounds.push_back(std::ranges::min(fewest));
  }
  const std::vector<int> table = {0,  1,  2,  3,  4,  6,  8,  11, 14, 18, 22, 24,
                                  27, 30, 32, 35, 36, 39, 41, 44, 45, 48, 50, 53};
  EXPECT_EQ(bounds, table);
}

}  // namespace
}  // namespace riffle
