#ifndef RIFFLE_CORE_FORMAT_TESTING_MUTATE_H_
#define RIFFLE_CORE_FORMAT_TESTING_MUTATE_H_

#include <random>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"

namespace riffle {

// Mutate returns `text`, which is not empty, with one random edit of a kind that formats care
// about.
inline std::string Mutate(std::string text, std::mt19937_64& random) {
  using std::operator""sv;
  // clang-format off
  constexpr std::string_view kPieces[] = {
      "0", "1", "00", "11", "9", "a", "F", "x", "e", " ", "-", ".", "/", ":", "::", "+", "(", "@", "{",
      ",", "=", "#", "%", "T", "Z", ".invalid", "é", "ß", "İ", "中", "😀", "７", "ก", "\u00A0", "\u200E",
      "\u2011", "\u0301", "\u0323", "\xC3", "\xFF", "\0"sv};
  // clang-format on
  const size_t at = random() % (text.size() + 1);
  switch (random() % 8) {
    case 0:
      return text.erase(at, 1 + random() % 3);
    case 1:
      return text.insert(at, text.substr(random() % text.size(), 1 + random() % 4));
    case 2:
      return random() % 2 == 0 ? absl::AsciiStrToUpper(text) : absl::AsciiStrToLower(text);
    case 3:  // Up to the limit on a value's size, or just short of it.
      return random() % 8 != 0 ? " " + text
                               : (text + std::string(1024, ' ')).substr(0, 1024 - random() % 48);
    default:
      return text.replace(at, random() % 2, kPieces[random() % std::size(kPieces)]);
  }
}

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_TESTING_MUTATE_H_
