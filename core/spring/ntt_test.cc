// The transform's lazy reductions. Both paths compile the same ntt.h.

#include "core/spring/ntt.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <vector>

#include "core/spring/spring.h"
#include "core/spring/testing/reference.h"
#include "core/testing/testing.h"

namespace riffle::portable::spring {
namespace {

namespace reference = spring_reference;
using spring::Reduce;  // Beside the one for intervals.

constexpr int kMaxValue = 255;

int Residue(int x) { return (x % 257 + 257) % 257; }
bool RoundsToOne(int x) { return Residue(x) >= 65 && Residue(x) <= 192; }
Lanes Splat(int x) { return Lanes{} + static_cast<uint16_t>(x); }

// Every number that any lane can hold. It remembers an overflow on the way to it.
struct Interval {
  int min = 0;
  int max = 0;
  bool has_overflowed = false;
};

Interval Checked(int min, int max, bool has_overflowed) {
  return {min, max, has_overflowed || min < INT16_MIN || max > INT16_MAX};
}
Interval operator+(Interval a, Interval b) {
  return Checked(a.min + b.min, a.max + b.max, a.has_overflowed || b.has_overflowed);
}
Interval operator-(Interval a, Interval b) {
  return a + Interval{-b.max, -b.min, b.has_overflowed};
}
Interval operator<<(Interval a, int n) { return Checked(a.min << n, a.max << n, a.has_overflowed); }
Interval Reduce(Interval a, int shift) {
  return {-kMaxValue << shift, kMaxValue << shift,
          a.has_overflowed || a.min < -kMaxReducible || a.max > kMaxReducible};
}
// This one wraps on purpose.
Interval MultiplyLow(Interval a, const Factors& /*factors*/) {
  return {INT16_MIN, INT16_MAX, a.has_overflowed};
}
Interval MultiplyHigh(Interval a, const Factors& factors) {
  const auto [least, most] = std::ranges::minmax(factors.lane);
  const auto [min, max] = std::minmax({a.min * least, a.min * most, a.max * least, a.max * most});
  return {min >> 16, max >> 16, a.has_overflowed};
}
Interval InterleaveLow(Interval a, Interval b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max), a.has_overflowed || b.has_overflowed};
}
Interval InterleaveHigh(Interval a, Interval b) { return InterleaveLow(a, b); }

bool CanOverflow(Interval input) {
  Interval values[16];
  std::ranges::fill(values, input);
  Interval out[2][8];
  InverseNtt(values, out);
  return std::ranges::any_of(out[0], &Interval::has_overflowed) ||
         std::ranges::any_of(out[1], &Interval::has_overflowed);
}

TEST(NttTest, NoInputInRangeCanOverflowALane) {
  EXPECT_FALSE(CanOverflow({-kMaxValue, kMaxValue}));
  EXPECT_TRUE(CanOverflow({-2 * kMaxValue, 2 * kMaxValue}));
}

TEST(NttTest, EachReductionIsRightForEveryLaneValue) {
  for (int x = INT16_MIN; x <= INT16_MAX; ++x) {
    int wrong = 0;
    for (int shift = 0; shift < 7 && std::abs(x) <= kMaxReducible; ++shift) {
      const int reduced = SignedLanes(Reduce(Splat(x), shift))[0];
      wrong += Residue(reduced) != Residue(x << shift) || std::abs(reduced) > kMaxValue << shift;
    }
    for (int k = 0; k < 8; ++k) {
      const bool is_negative = SignedLanes(TwistAndRound(Splat(x), kNtt.twists[k]))[0] < 0;
      wrong += is_negative != RoundsToOne(x * reference::PowerOfThree(-16 * k));
    }
    for (const Multiplier& twiddle : kNtt.twiddles) {
      const auto products = SignedLanes(Multiply(Splat(x), twiddle));
      for (int n = 0; n < 8; ++n) wrong += (products[n] - x * twiddle.plain.lane[n]) % 257 != 0;
    }
    ASSERT_EQ(wrong, 0) << x;
  }
}

// The sums in the first transform peak where the inputs alternate between their
// extremes in step with a parity of the index's bits.
TEST(NttTest, IsRightAtTheExtremesOfItsInput) {
  for (unsigned pattern = 0; pattern < 256; ++pattern) {
    std::array<int, 128> plain;
    Lanes values[16] = {};
    for (unsigned i = 0; i < 128; ++i) {
      const int value = std::popcount((128 + i) & pattern) % 2 == 0 ? kMaxValue : -kMaxValue;
      plain[ValueIndex(i / 8, i % 8)] = value;
      values[i / 8][i % 8] = static_cast<uint16_t>(value);
    }
    Lanes out[2][8];
    InverseNtt(values, out);
    reference::Mod257 coefficients;
    for (int i = 0; i < 128; ++i) {
      const int untwisted = SignedLanes(out[i / 8 % 2][i / 16])[i % 8];
      coefficients[i] = Residue(untwisted * reference::PowerOfThree(-16 * (i / 16)));
    }
    ASSERT_EQ(coefficients, reference::Interpolate(plain)) << pattern;
  }
}

// Checks the process's own path on a product with these exponents modulo 257.
void ExpectRightOutputs(const std::array<uint8_t, 128>& exponents) {
  std::vector<uint8_t> elements(65 * reference::kElementBytes);
  std::ranges::copy(exponents, elements.begin());
  const reference::Element product = reference::Decode(elements);
  for (const SpringVariant variant : {SpringVariant::kBch, SpringVariant::kCrt}) {
    std::vector<uint8_t> output(SpringOutputBytes(variant));
    ASSERT_OK_AND_ASSIGN(const Spring spring, Spring::CreateForTest(elements, variant));
    ASSERT_OK(spring.Evaluate(std::array<uint8_t, 8>{}, output));
    ASSERT_EQ(output, reference::Output(product, variant)) << ToHex(exponents);
  }
}

// Whichever exponent has the largest or smallest lane value on this path is among these.
TEST(NttTest, EachPathIsRightWhenEveryValueIsTheSameButForItsSign) {
  for (unsigned exponent = 0; exponent < 256; ++exponent) {
    for (const unsigned pattern : {0U, 64U, exponent / 2}) {
      std::array<uint8_t, 128> exponents;
      for (unsigned j = 0; j < 128; ++j) exponents[j] = exponent + 128 * std::popcount(j & pattern);
      ExpectRightOutputs(exponents);
    }
  }
}

TEST(NttTest, EachPathIsRightWhenEveryCoefficientIsAtAThreshold) {
  constexpr int kEdges[] = {0, 1, 64, 65, 127, 128, 129, 130, 192, 193, 256};
  std::array<uint8_t, 257> logarithm{};
  for (int e = 0; e < 256; ++e) logarithm[reference::PowerOfThree(e)] = e;
  std::mt19937_64 random(1);
  for (int units = 0; units < 100;) {
    reference::Mod257 coefficients;
    for (int& coefficient : coefficients) coefficient = kEdges[random() % std::size(kEdges)];
    std::array<uint8_t, 128> exponents;
    bool is_unit = true;
    for (int j = 0; j < 128; ++j) {
      int value = 0;
      for (int i = 0; i < 128; ++i) {
        value += coefficients[i] * reference::PowerOfThree((2 * j + 1) * i);
      }
      is_unit &= Residue(value) != 0;
      exponents[j] = logarithm[Residue(value)];
    }
    if (!is_unit) continue;
    ExpectRightOutputs(exponents);
    ++units;
  }
}

}  // namespace
}  // namespace riffle::portable::spring
