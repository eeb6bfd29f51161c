#include "core/math/mixed_radix.h"

#include <random>

#include "core/testing/testing.h"

namespace riffle {
namespace {

TEST(MixedRadixTest, AgreesWithOnePlaceAtATime) {
  std::mt19937_64 random(1);
  for (size_t length = 0; length < 200; ++length) {
    Places places;
    Natural expected_number = 0;
    Natural expected_count = 1;
    for (size_t i = 0; i < length; ++i) {
      const auto radix = static_cast<uint32_t>(random() >> (32 + random() % 32) | 1);
      places.push_back({static_cast<uint32_t>(random() % radix), radix});
      expected_number = expected_number * radix + places.back().digit;
      expected_count = expected_count * radix;
    }
    Natural number;
    Natural count;
    ReadPlaces(places, number, count);
    EXPECT_EQ(number, expected_number);
    EXPECT_EQ(count, expected_count);

    Places written = places;
    for (Place& place : written) place.digit = 0;
    WritePlaces(number, written);
    for (size_t i = 0; i < length; ++i) ASSERT_EQ(written[i].digit, places[i].digit);
  }
}

}  // namespace
}  // namespace riffle
