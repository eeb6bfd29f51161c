#ifndef RIFFLE_CORE_FORMAT_CHECK_DIGITS_H_
#define RIFFLE_CORE_FORMAT_CHECK_DIGITS_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

// The sums behind national check digits, over compact text. Variable time.

namespace riffle {

// WeightedSum multiplies each character's distance from '0' by its weight. `weights`
// lines up with the end of `text`, and is at least as long.
inline uint32_t WeightedSum(std::string_view text, std::initializer_list<uint32_t> weights) {
  const uint32_t* weight = weights.end() - text.size();
  uint32_t sum = 0;
  for (const char character : text) sum += *weight++ * (character - '0');
  return sum;
}

// Remainder returns the number that `digits` spell, mod `modulus`.
inline uint32_t Remainder(std::string_view digits, uint32_t modulus) {
  uint32_t remainder = 0;
  for (const char digit : digits) remainder = (10 * remainder + (digit - '0')) % modulus;
  return remainder;
}

// LuhnDigit returns the digit that makes `digits` pass the Luhn check when it follows them.
inline uint32_t LuhnDigit(std::string_view digits) {
  uint32_t sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const uint32_t digit = digits[digits.size() - 1 - i] - '0';
    sum += i % 2 == 0 ? 2 * digit - 9 * (digit / 5) : digit;
  }
  return (10 - sum % 10) % 10;
}

// Mod11Digit returns what brings `sum` to a multiple of 11. It may be 10.
inline uint32_t Mod11Digit(uint32_t sum) { return (11 - sum % 11) % 11; }

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_CHECK_DIGITS_H_
