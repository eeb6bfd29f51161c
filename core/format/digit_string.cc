#include "core/format/digit_string.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "core/base/constant_time.h"
#include "core/format/characters.h"

namespace riffle {
namespace {

constexpr size_t kPieceBytes = 64;
constexpr uint64_t kEachByte = 0x0101010101010101;

// Returns a word whose bit i says whether piece[i] is a digit. That is public.
uint64_t FindDigits(std::string_view piece) {
  uint64_t found = 0;
  if (piece.size() < sizeof(uint64_t)) {
    for (size_t i = 0; i < piece.size(); ++i) {
      found |= ((static_cast<uint8_t>(piece[i]) ^ uint64_t{'0'}) - 10) >> 63 << i;
    }
    return ct::Declassify(found);
  }
  for (size_t next = 0; next < piece.size(); next += sizeof(uint64_t)) {
    // The last eight bytes may overlap those before.
    const size_t start = std::min(next, piece.size() - sizeof(uint64_t));
    uint64_t bytes = 0;
    std::memcpy(&bytes, &piece[start], sizeof(bytes));
    bytes ^= '0' * kEachByte;
    const uint64_t from_ten_up = ((bytes & 0x7f * kEachByte) + (0x80 - 10) * kEachByte) | bytes;
    // The product gathers one bit of each byte in the top byte.
    found |= (~from_ten_up >> 7 & kEachByte) * 0x0102040810204080 >> 56 << start;
  }
  return ct::Declassify(found);
}

// Turns characters into digits, or digits into characters.
template <typename Word>
void Convert(const void* from, void* to) {
  Word word = 0;
  std::memcpy(&word, from, sizeof(word));
  word ^= static_cast<Word>('0' * kEachByte);
  std::memcpy(to, &word, sizeof(word));
}

// Goes through the digits of `text` in order, and calls `on_digits(index, word)` for
// as many as `word` has bytes. For each other byte it calls `on_other(index)`, also
// in order, and stops if that returns false.
template <typename OnDigits, typename OnOther>
void ForEachByte(std::string_view text, OnDigits on_digits, OnOther on_other) {
  for (size_t start = 0; start < text.size(); start += kPieceBytes) {
    const std::string_view piece = text.substr(start, kPieceBytes);
    const uint64_t digits = FindDigits(piece);
    uint64_t left = digits;
    // Most cards have no separators.
    for (size_t i = 0; i < kPieceBytes && (left >> i & 0xff) == 0xff; i += sizeof(uint64_t)) {
      on_digits(start + i, uint64_t{});
      left ^= uint64_t{0xff} << i;
    }
    for (; left != 0; left &= left - 1) on_digits(start + std::countr_zero(left), uint8_t{});
    const uint64_t all = ~uint64_t{0} >> (kPieceBytes - piece.size());
    for (left = digits ^ all; left != 0; left &= left - 1) {
      if (!on_other(start + std::countr_zero(left))) return;
    }
  }
}

// A byte that is no digit is layout, or else makes the value invalid.
char Reveal(char non_digit) { return static_cast<char>(ct::Declassify(non_digit)); }

// Returns `text` with a 0 for each digit, which leaves nothing secret.
std::string Masked(std::string_view text) {
  std::string masked(text.size(), '0');
  const auto on_other = [&](size_t index) {
    masked[index] = Reveal(text[index]);
    return true;
  };
  ForEachByte(text, [](size_t /*index*/, auto /*word*/) {}, on_other);
  return masked;
}

// Also calls `on_separator(index, character)` for each separator.
template <typename OnSeparator>
MaybeError Read(std::string_view text, std::string_view separators, Digits& out,
                OnSeparator on_separator) {
  MaybeError error;
  CHECK_LE(text.size(), Digits::kMaxSize);
  uint8_t* next = out.data();
  const auto on_digits = [&]<typename Word>(size_t i, Word) {
    Convert<Word>(&text[i], next);
    next += sizeof(Word);
  };
  ForEachByte(text, on_digits, [&](size_t i) {
    const char other = Reveal(text[i]);
    if (std::ranges::count(separators, other) == 0) {
      error = BadCharacter(Masked(text), i,
                           IsScientific(text) ? kScientific : "is not a digit or a separator");
      return false;
    }
    on_separator(i, other);
    return true;
  });
  out.set_size(next - out.data());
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
  const uint8_t* next = digits.data();
  const auto on_digits = [&]<typename Word>(size_t i, Word) {
    Convert<Word>(next, characters + i);
    next += sizeof(Word);
  };
  ForEachByte(layout, on_digits, [](size_t /*index*/) { return true; });
  return text;
}

std::string MaskDigits(std::string_view text, size_t begin, size_t end) {
  std::string masked(text);
  const std::string shape = Masked(text);
  for (size_t i = 0, digit = 0; i < shape.size(); ++i) {
    if (shape[i] != '0') continue;
    if (digit < begin || digit >= end) masked[i] = '*';
    ++digit;
  }
  return masked;
}

std::string MaskAllButLastFour(std::string_view text, size_t kept_first) {
  const size_t digits = std::ranges::count(Masked(text), '0');
  return MaskDigits(text, digits - LastFour(digits - kept_first), digits);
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
  // Four digits a step shortens the chain of multiplications.
  size_t left = digits.size();
  for (; left >= 4; left -= 4, number /= 10'000) {
    const uint32_t four = number % 10'000;
    const uint32_t high = four / 100;
    const uint32_t low = four % 100;
    digits[left - 4] = high / 10;
    digits[left - 3] = high % 10;
    digits[left - 2] = low / 10;
    digits[left - 1] = low % 10;
  }
  for (; left-- > 0; number /= 10) digits[left] = number % 10;
}

}  // namespace riffle
