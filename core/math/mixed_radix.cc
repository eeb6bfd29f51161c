#include "core/math/mixed_radix.h"

#include <utility>

// Both directions take as many places at a time as fit in a word, so that a short
// numeral needs no big integer and a long one few.

namespace riffle {
namespace {

// Multiplies `product` by `radix`, unless that would overflow.
bool Extend(uint64_t& product, uint32_t radix) {
  uint64_t extended = 0;
  if (__builtin_mul_overflow(product, radix, &extended)) return false;
  product = extended;
  return true;
}

}  // namespace

void ReadPlaces(std::span<const Place> places, Natural& number, Natural& count) {
  number = 0;
  count = 1;
  for (size_t i = 0; i < places.size();) {
    uint64_t word = 0;
    uint64_t product = 1;
    for (; i < places.size() && Extend(product, places[i].radix); ++i) {
      word = word * places[i].radix + places[i].digit;
    }
    number = number * product + word;
    count = count * product;
  }
}

void WritePlaces(Natural number, std::span<Place> places) {
  for (size_t end = places.size(); end > 0;) {
    size_t begin = end;
    uint64_t product = 1;
    while (begin > 0 && Extend(product, places[begin - 1].radix)) --begin;
    auto [rest, piece] = number.DivMod(product);
    for (uint64_t word = piece.word(); end > begin; word /= places[end].radix) {
      --end;
      places[end].digit = word % places[end].radix;
    }
    number = std::move(rest);
  }
}

}  // namespace riffle
