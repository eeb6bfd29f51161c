#include "core/format/digit_string.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/base/constant_time.h"
#include "core/format/characters.h"

namespace riffle {
namespace {

// Calls `visit(index, is_digit)` for each byte of `text` until it returns false.
template <typename Visit>
void ForEachByte(std::string_view text, Visit visit) {
  for (size_t start = 0; start < text.size(); start += 64) {
    const std::string_view piece = text.substr(start, 64);
    uint64_t is_digit = 0;
    for (size_t i = 0; i < piece.size(); ++i) {
      const uint64_t digit = static_cast<uint8_t>(piece[i]) ^ uint64_t { '0' };
      is_digit |= (digit - 10) >> 63 << i;
    }
    is_digit = ct::Declassify(is_digit);
    for (size_t i = 0; i < piece.size(); ++i) {
      if (!visit(start + i, (is_digit >> i & 1) != 0)) return;
    }
  }
}

// A byte that is no digit is layout, or else makes the value invalid.
char Reveal(char non_digit) { return static_cast<char>(ct::Declassify(non_digit)); }

// Returns `text` with a 0 for each digit, which leaves nothing secret.
std::string Masked(std::string_view text) {
  std::string masked;
  ForEachByte(text, [&](size_t i, bool is_digit) {
    masked += is_digit ? '0' : Reveal(text[i]);
    return true;
  });
  return masked;
}

// Also calls `on_separator(index, character)` for each separator.
template <typename OnSeparator>
MaybeError Read(std::string_view text, std::string_view separators, Digits& out,
                OnSeparator on_separator) {
  MaybeError error;
  out.resize(text.size());
  uint8_t* const digits = out.data();
  size_t count = 0;
  ForEachByte(text, [&](size_t i, bool is_digit) {
    if (is_digit) {
      digits[count++] = text[i] - '0';
      return true;
    }
    const char other = Reveal(text[i]);
    if (std::ranges::count(separators, other) == 0) {
      error = BadCharacter(Masked(text), i,
                           IsScientific(text) ? kScientific : "is not a digit or a separator");
      return false;
    }
    on_separator(i, other);
    return true;
  });
  out.resize(count);
  return error;
}

}  // namespace

bool IsScientific(std::string_view text) {
  std::string shape;  // Each run of digits becomes one 0.
  for (const char character : Masked(text)) {
    if (character != '0' || !shape.ends_with('0')) shape += absl::ascii_toupper(character);
  }
  const std::string_view core = TrimSpaces(shape);
  return core == "0E+0" || core == "0.0E+0" || core == "0,0E+0" || core == "0.0E0";
}

MaybeError ReadDigits(std::string_view text, std::string_view separators, Digits& out) {
  return Read(text, separators, out, [](size_t /*index*/, char /*separator*/) {});
}

MaybeError ReadIdentifier(std::string_view text, Digits& out) {
  size_t dots = 0;
  size_t dot_index = 0;
  MaybeError error = Read(text, " -.", out, [&](size_t index, char separator) {
    if (separator != '.') return;
    ++dots;
    dot_index = index;
  });
  if (error.has_value() || dots != 1) return error;
  return BadCharacter(Masked(text), dot_index, kDecimalPoint);
}

std::string ReplaceDigits(std::string_view layout, std::span<const uint8_t> digits) {
  std::string text(layout);
  char* const characters = text.data();
  size_t seen = 0;
  ForEachByte(layout, [&](size_t i, bool is_digit) {
    if (is_digit) characters[i] = static_cast<char>('0' + digits[seen++]);
    return true;
  });
  return text;
}

void AppendDigits(std::span<const uint8_t> digits, std::string& out) {
  for (const uint8_t digit : digits) out += static_cast<char>('0' + digit);
}

uint64_t ReadNumber(std::span<const uint8_t> digits) {
  uint64_t number = 0;
  for (const uint8_t digit : digits) number = 10 * number + digit;
  return number;
}

// Division by a constant compiles to a multiplication; a test checks that it does.
void WriteNumber(uint64_t number, std::span<uint8_t> digits) {
  for (size_t i = digits.size(); i-- > 0; number /= 10) digits[i] = number % 10;
}

}  // namespace riffle
