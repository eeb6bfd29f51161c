#ifndef RIFFLE_CORE_MATH_MIXED_RADIX_H_
#define RIFFLE_CORE_MATH_MIXED_RADIX_H_

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/math/natural.h"

// Numerals in which each place has a radix of its own, with the most significant
// place first. Variable time.

namespace riffle {

struct Place {
  uint32_t digit;  // Below `radix`.
  uint32_t radix;
};

using Places = absl::InlinedVector<Place, 32>;

// ReadPlaces sets `number` to what `places` spell, and `count` to the product of
// their radixes.
void ReadPlaces(std::span<const Place> places, Natural& number, Natural& count);

// WritePlaces sets the digits of `places` to spell `number`, which must be below
// the product of their radixes.
void WritePlaces(Natural number, std::span<Place> places);

}  // namespace riffle

#endif  // RIFFLE_CORE_MATH_MIXED_RADIX_H_
