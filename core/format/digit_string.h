#ifndef RIFFLE_CORE_FORMAT_DIGIT_STRING_H_
#define RIFFLE_CORE_FORMAT_DIGIT_STRING_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/format/format.h"

// Decimal digits among separators. Where the digits are is public. What they
// are decides no branch, address or division here.

namespace riffle {

// The most digits whose number always fits in a word.
inline constexpr size_t kWordDigits = 19;

// A value's digits, each from 0 to 9. Making one costs nothing, as it clears no memory.
class Digits {
 public:
  static constexpr size_t kMaxSize = Format::kMaxValueBytes;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  void set_size(size_t size) { size_ = size; }

  uint8_t* data() { return digits_; }
  uint8_t* begin() { return digits_; }
  uint8_t* end() { return digits_ + size_; }
  const uint8_t* begin() const { return digits_; }
  const uint8_t* end() const { return digits_ + size_; }
  uint8_t& operator[](size_t index) { return digits_[index]; }
  uint8_t operator[](size_t index) const { return digits_[index]; }

 private:
  size_t size_ = 0;
  uint8_t digits_[kMaxSize];
};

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

// MaskDigits returns `text` with "*" for each digit but those from the `begin`th, counted
// from 0, to before the `end`th.
std::string MaskDigits(std::string_view text, size_t begin, size_t end);

// LastFour returns how many final characters a mask shows of `length`: four, but no
// more than half.
inline size_t LastFour(size_t length) { return std::min<size_t>(4, length / 2); }

// MaskAllButLastFour applies that to the digits of `text`, less the `kept_first` that its
// token shows.
std::string MaskAllButLastFour(std::string_view text, size_t kept_first = 0);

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
