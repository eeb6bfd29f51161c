#include "core/math/natural.h"

#include <array>
#include <random>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "core/testing/testing.h"

namespace riffle {
namespace {

Natural FromWide(absl::uint128 wide) {
  return absl::Uint128High64(wide) * Natural::Power(2, 64) + absl::Uint128Low64(wide);
}

TEST(NaturalTest, AgreesWithNativeArithmeticOnBothSidesOfAWord) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const absl::uint128 a = absl::MakeUint128(random(), random()) >> (56 + trial % 12);
    const absl::uint128 b = (absl::MakeUint128(random(), random()) >> (60 + trial % 67)) + 1;
    EXPECT_EQ((FromWide(a) + FromWide(b)).ToDecimal(), absl::StrCat(a + b));
    EXPECT_EQ(FromWide(a + b) - FromWide(b), FromWide(a));
    EXPECT_EQ(FromWide(a).DivMod(FromWide(b)), std::pair(FromWide(a / b), FromWide(a % b)));
    EXPECT_EQ(FromWide(a) * FromWide(b >> 16), FromWide(a * (b >> 16)));
    EXPECT_EQ(Natural::FromWide(a), FromWide(a));
    EXPECT_EQ(FromWide(a).ToWide(), a);
    EXPECT_EQ(FromWide(a) < FromWide(b), a < b);
    EXPECT_EQ(FromWide(a).is_word(), absl::Uint128High64(a) == 0);
  }
}

TEST(NaturalTest, ConvertsLargeNumbers) {
  EXPECT_EQ(Natural::Power(10, 40).ToDecimal(), "1" + std::string(40, '0'));
  EXPECT_EQ(Natural(0).BitLength(), 0U);
  EXPECT_EQ((Natural::Power(2, 64) - 1).BitLength(), 64U);
  EXPECT_EQ(Natural::Power(2, 64).BitLength(), 65U);
  std::array<uint8_t, 10> bytes;
  (Natural::Power(2, 64) + 258).ToBigEndian(bytes);
  EXPECT_EQ(ToHex(bytes), "00010000000000000102");
  EXPECT_EQ(Natural::FromBigEndian(bytes).ToDecimal(), "18446744073709551874");
}

}  // namespace
}  // namespace riffle
