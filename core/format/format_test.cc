#include "core/format/format.h"

#include <random>
#include <string>

#include "absl/strings/str_format.h"
#include "core/format/card.h"
#include "core/format/digits.h"
#include "core/format/ssn.h"
#include "core/testing/testing.h"

namespace riffle {
namespace {

constexpr Direction kForward = Direction::kForward;

Ranked MustSplit(const Format& format, std::string_view value) {
  Ranked ranked;
  const MaybeError error = format.Split(kForward, value, ranked);
  EXPECT_FALSE(error.has_value()) << value;
  return ranked;
}

std::string RandomDigits(size_t length, std::mt19937_64& random) {
  std::string digits;
  while (digits.size() < length) digits += static_cast<char>('0' + random() % 10);
  return digits;
}

TEST(DigitsFormatTest, RanksTheNumberItselfAtAnyLength) {
  std::mt19937_64 random(1);
  const DigitsFormat format;
  for (size_t length = 1; length < 140; ++length) {
    const std::string digits = "7" + RandomDigits(length - 1, random);
    const std::string value = " " + digits.substr(0, length / 2) + "/" + digits.substr(length / 2);
    Ranked ranked = MustSplit(format, value);
    EXPECT_EQ(ranked.rank.ToDecimal(), digits);
    EXPECT_EQ(ranked.domain.n, Natural::Power(10, length));
    EXPECT_EQ(format.Join(kForward, value, ranked), value);
    ranked.rank = 0;
    EXPECT_EQ(format.Join(kForward, digits, ranked), std::string(length, '0'));
  }
}

// Counts through every area and group, and the serials at each end of a group.
TEST(SsnFormatTest, RanksBothClassesInAscendingOrder) {
  const SsnFormat format;
  uint64_t before[2] = {0, 0};  // Others, then issuable ones.
  for (int area = 0; area < 1000; ++area) {
    for (int group = 0; group < 100; ++group) {
      for (const int serial : {0, 1, 9999}) {
        const bool issuable = area != 0 && area != 666 && area < 900 && group != 0 && serial != 0;
        if (serial == 9999) before[issuable ? 1 : 0] += 9997;
        const std::string value = absl::StrFormat("%03d-%02d-%04d", area, group, serial);
        const Ranked ranked = MustSplit(format, value);
        ASSERT_EQ(ranked.domain.kept, issuable ? "" : "other") << value;
        ASSERT_EQ(ranked.rank.word(), before[issuable ? 1 : 0]++) << value;
        ASSERT_EQ(format.Join(kForward, "000-00-0000", ranked), value);
      }
    }
  }
  EXPECT_EQ(format.NamedDomain("other")->n, before[0]);
  EXPECT_EQ(format.NamedDomain("issuable")->n, before[1]);
}

TEST(CardFormatTest, KeepsWhatTheManualSays) {
  const Ranked ranked = MustSplit(CardFormat(), "4242 4212 3455 4242");
  EXPECT_EQ(ranked.domain.kept, "16:424242:4242:0");
  EXPECT_EQ(ranked.domain.n, 100'000);
  EXPECT_EQ(ranked.rank, 12'345);
  EXPECT_FALSE(ranked.domain.is_shared);
  EXPECT_EQ(MustSplit(CardFormat(), "620000000001").domain.kept, "12:620:0001:6");
}

TEST(CardFormatTest, EveryCandidateSplitsBackToItsOwnRank) {
  std::mt19937_64 random(2);
  const CardFormat format;
  for (int trial = 0; trial < 4000; ++trial) {
    const std::string value = RandomDigits(12 + trial % 8, random).insert(4, "-");
    Ranked ranked = MustSplit(format, value);
    ASSERT_EQ(format.Join(kForward, value, ranked), value);
    ranked.rank = random() % ranked.domain.n.word();
    const Ranked again = MustSplit(format, format.Join(kForward, value, ranked));
    ASSERT_EQ(again.domain.kept, ranked.domain.kept);
    ASSERT_EQ(again.rank, ranked.rank);
  }
}

TEST(FormatTest, ErrorsGiveAReasonAndAPosition) {
  const DigitsFormat digits;
  const SsnFormat ssn;
  const CardFormat card;
  const struct {
    const Format& format;
    std::string value;
    Reason reason;
    size_t position;
  } kCases[] = {
      {digits, "12x4", Reason::kInvalidCharacter, 3},
      {digits, "12:", Reason::kInvalidCharacter, 3},
      {digits, std::string("1\0", 2), Reason::kInvalidCharacter, 2},
      {digits, std::string(70, '1') + "\u0663", Reason::kInvalidCharacter, 71},
      {digits, " - ", Reason::kWrongLength, 0},
      {ssn, "123-45-678", Reason::kWrongLength, 0},
      {ssn, "123-45-67890", Reason::kWrongLength, 0},
      {ssn, "12345678.0", Reason::kInvalidCharacter, 9},
      {card, "42424242424", Reason::kWrongLength, 0},
      {card, std::string(20, '4'), Reason::kWrongLength, 0},
      {card, "4242424242424242.0", Reason::kInvalidCharacter, 17},
  };
  for (const auto& test : kCases) {
    Ranked ranked;
    const ValueError error = test.format.Split(kForward, test.value, ranked).value_or(ValueError{});
    EXPECT_EQ(error.reason, test.reason) << test.value;
    EXPECT_EQ(error.position, test.position) << test.value;
  }
}

}  // namespace
}  // namespace riffle
