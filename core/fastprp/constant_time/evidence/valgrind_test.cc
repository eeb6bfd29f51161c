// Each part of the constant-time path under Valgrind, beside its fast counterpart.

#include <random>
#include <string>
#include <vector>

#include "core/fastprp/constant_time/constant_time_prp.h"
#include "core/fastprp/constant_time/evidence/cache_tables.h"
#include "core/ff1/ff1_domain.h"
#include "core/format/registry.h"
#include "core/keys/derivation.h"
#include "core/testing/testing.h"
#include "core/testing/valgrind/secrets.h"

namespace riffle {
namespace {

constexpr Direction kDirections[] = {Direction::kForward, Direction::kInverse};

std::vector<uint64_t> SecretValues(uint64_t n, size_t count) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> values(count);
  for (uint64_t& value : values) value = random() % n;
  MarkSecret(values);
  return values;
}

Secret SecretKey(size_t bytes) {
  Secret key(bytes);
  MarkSecret(key.Expose());
  return key;
}

// Both functions apply one permutation to a batch.
void ExpectOnlyTheFastModeLeaks(uint64_t n, size_t count, auto in_constant_time,
                                auto in_fast_mode) {
  for (const Direction direction : kDirections) {
    std::vector<uint64_t> results = SecretValues(n, count);
    std::vector<uint64_t> expected = results;
    EXPECT_EQ(CountLeaks([&] { in_constant_time(direction, results); }), 0U);
    EXPECT_TRUE(IsSecret(results));
    EXPECT_GT(CountLeaks([&] { in_fast_mode(direction, expected); }), 0U);
    MarkPublic(results);
    MarkPublic(expected);
    EXPECT_EQ(results, expected);
  }
}

void ExpectOnlyTheFastModeLeaks(const FastPrp& prp, size_t count) {
  SCOPED_TRACE(prp.n());
  ExpectOnlyTheFastModeLeaks(
      prp.n(), count,
      [&](Direction direction, std::span<uint64_t> values) {
        EXPECT_THAT(ApplyInConstantTime(prp, direction, values), IsOkAndHolds(0U));
      },
      [&](Direction direction, std::span<uint64_t> values) {
        EXPECT_OK(prp.Apply(direction, values));
      });
}

TEST(ValgrindTest, FastPrpWithNoCache) {
  ExpectOnlyTheFastModeLeaks(FastPrp::Create(SecretKey(16), 10).value(), 1);
  ExpectOnlyTheFastModeLeaks(FastPrp::Create(SecretKey(32), 1000).value(), 19);
  ExpectOnlyTheFastModeLeaks(FastPrp::Create(SecretKey(16), 300'000).value(), 2);
}

TEST(ValgrindTest, FastPrpWithACache) {
  struct Case {
    uint64_t n;
    uint64_t stride;
    size_t halvings;
    size_t count;
  };
  for (const Case& test : {Case{5000, 640, 0, 19}, Case{1'000'000, 512, 3, 5},
                           Case{1'000'000, 300'000, 0, 1}}) {
    // Building a cache is not covered, so the secrets are marked afterwards.
    ASSERT_OK_AND_ASSIGN(
        const FastPrp prp,
        FastPrp::Create(Secret(16), test.n)->WithCache(test.stride, test.halvings));
    MarkSecret(prp.ExposeView().keys->words);
    for (const auto table : CacheTables(prp)) MarkSecret(table);
    ExpectOnlyTheFastModeLeaks(prp, test.count);
  }
}

TEST(ValgrindTest, Ff1WithASecretTweak) {
  for (const uint64_t n : {uint64_t{100'000'000}, uint64_t{10'000'000'000'000'000'000U}}) {
    std::string tweak = "19:411111:1111:0";
    MarkSecret(tweak);
    absl::StatusOr<Ff1Domain> ff1;
    EXPECT_EQ(CountLeaks([&] { ff1 = Ff1Domain::Create(SecretKey(32), n, tweak); }), 0U);
    ASSERT_OK(ff1);
    ExpectOnlyTheFastModeLeaks(
        n, 3,
        [&](Direction direction, std::span<uint64_t> values) {
          EXPECT_EQ(ff1->ApplyInConstantTime(direction, values), 0U);
        },
        [&](Direction direction, std::span<uint64_t> values) {
          ff1->ApplyToWords(direction, values);
        });
  }
}

TEST(ValgrindTest, DerivingAKeyFromKeptDigits) {
  std::string kept = "16:411111:1111:0";
  MarkSecret(kept);
  Secret key(0);
  EXPECT_EQ(CountLeaks([&] { key = KeyDeriver(SecretKey(32)).Derive({"token", kept}, 16); }), 0U);
  EXPECT_TRUE(IsSecret(key.Expose()));
}

// Returns the leaks of splitting `text`, and joining it again from its rank.
size_t FormatLeaks(std::string_view name, const FormatOptions& options, const std::string& text) {
  const std::unique_ptr<const Format> format = MakeFormat(name, options).value();
  std::string value = text;
  MarkSecret(value);
  Ranked ranked;
  std::string joined;
  const size_t leaks = CountLeaks([&] {
    ASSERT_FALSE(format->Split(Direction::kForward, value, ranked).has_value());
    joined = format->Join(Direction::kForward, value, ranked);
  });
  EXPECT_TRUE(IsSecret(joined));
  MarkPublic(joined);
  EXPECT_EQ(joined, text);
  return leaks;
}

// The values are synthetic.
TEST(ValgrindTest, SplittingAndJoining) {
  for (const char* digits : {"7", "0123-456.78/9", "9876543210987654321"}) {
    EXPECT_EQ(FormatLeaks("digits", {}, digits), 0U) << digits;
  }
  for (const char* ssn : {"123-45-6789", "900701234", "000 00 0000"}) {
    EXPECT_EQ(FormatLeaks("ssn", {}, ssn), 0U) << ssn;
  }
  for (const char* card : {"411111111117", "4111 1111 1111 1111", "4111111111111111112"}) {
    EXPECT_EQ(FormatLeaks("card", {}, card), 0U) << card;
  }
  // Twenty digits need big numbers, which is why the mode refuses them.
  EXPECT_GT(FormatLeaks("digits", {}, "98765432109876543210"), 0U);
}

}  // namespace
}  // namespace riffle
