#ifndef RIFFLE_CORE_FORMAT_DIGIT_STRING_H_
#define RIFFLE_CORE_FORMAT_DIGIT_STRING_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "core/format/value_error.h"

// Decimal digits among separators. Where the digits are is public. What they
// are decides no branch, address or division here.

namespace riffle {

// The most digits whose number always fits in a word.
inline constexpr size_t kWordDigits = 19;

// Each from 0 to 9.
using Digits = absl::InlinedVector<uint8_t, 32>;

// What a spreadsheet does to a value that it takes for a number, for BadCharacter.
inline constexpr std::string_view kDecimalPoint =
    "is a decimal point; was the value saved as a number?";
inline constexpr std::string_view kScientific =
    "is part of a number in scientific notation; a spreadsheet has probably dropped digits, so "
    "export the column again as text";

// IsScientific returns whether `text` looks like 4.11111E+15.
bool IsScientific(std::string_view text);

// ReadDigits puts the digits of `text` in `out`. Any other character must be
// one of the ASCII `separators`.
MaybeError ReadDigits(std::string_view text, std::string_view separators, Digits& out);

// ReadIdentifier is ReadDigits for an SSN or a card, whose separators are
// spaces, hyphens and dots. It refuses a lone dot, which is what a spreadsheet
// leaves after taking the value for a number.
MaybeError ReadIdentifier(std::string_view text, Digits& out);

// ReplaceDigits returns `layout` with its digits replaced by as many `digits`.
std::string ReplaceDigits(std::string_view layout, std::span<const uint8_t> digits);

// AppendDigits appends `digits` to `out` as text.
void AppendDigits(std::span<const uint8_t> digits, std::string& out);

// These take at most kWordDigits. WriteNumber pads with leading zeros.
inline uint64_t PowerOfTen(size_t digits) {
  uint64_t power = 1;
  while (digits-- > 0) power *= 10;
  return power;
}
uint64_t ReadNumber(std::span<const uint8_t> digits);
void WriteNumber(uint64_t number, std::span<uint8_t> digits);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_DIGIT_STRING_H_
