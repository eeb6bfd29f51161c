#include "core/format/iban_accounts.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/format/check_digits.h"

namespace riffle {
namespace {

// A is 0, like the digit 0.
uint32_t IndexOf(char character) {
  return character - (absl::ascii_isdigit(character) ? '0' : 'A');
}

uint32_t Belgian(std::string_view account) {
  return (Remainder(account.substr(0, 10), 97) + 96) % 97 + 1;
}

uint32_t Spanish(std::string_view account) {
  const auto digit = [](std::string_view digits) {
    const uint32_t check = Mod11Digit(WeightedSum(digits, {1, 2, 4, 8, 5, 10, 9, 7, 3, 6}));
    return check == 10 ? 1 : check;
  };
  return 10 * digit(account.substr(0, 8)) + digit(account.substr(10));
}

uint32_t Finnish(std::string_view account) { return LuhnDigit(account.substr(0, 13)); }

uint32_t French(std::string_view account) {
  std::string digits(account.substr(0, 21));
  for (char& character : digits) {
    if (absl::ascii_isalpha(character))
      character = "12345678912345678923456789"[IndexOf(character)];
  }
  return 97 - Remainder(digits + "00", 97);
}

uint32_t Italian(std::string_view account) {
  constexpr uint8_t kOdd[] = {1,  0,  5, 7, 9, 13, 15, 17, 19, 21, 2,  4,  18,
                              20, 11, 3, 6, 8, 12, 14, 16, 10, 22, 25, 24, 23};
  uint32_t sum = 0;
  for (size_t i = 1; i < account.size(); ++i) {
    sum += i % 2 == 1 ? kOdd[IndexOf(account[i])] : IndexOf(account[i]);
  }
  return sum % 26;
}

uint32_t Norwegian(std::string_view account) {
  return Mod11Digit(WeightedSum(account.substr(0, 10), {5, 4, 3, 2, 7, 6, 5, 4, 3, 2}));
}

uint32_t Portuguese(std::string_view account) {
  return 98 - Remainder(account.substr(0, 19), 97) * 100 % 97;
}

// WARNING: frozen. A new row would change that country's tokens, so it needs a new setting.
constexpr AccountCheck kChecks[] = {
    {"BE", "000000000000", 10, 2, 100, Belgian},
    {"ES", "00000000000000000000", 8, 2, 100, Spanish},
    {"FI", "00000000000000", 13, 1, 10, Finnish},
    {"FR", "0000000000???????????00", 21, 2, 100, French},
    {"IT", "A0000000000????????????", 0, 1, 26, Italian},
    {"NO", "00000000000", 10, 1, 11, Norwegian},
    {"PT", "000000000000000000000", 19, 2, 100, Portuguese},
};

}  // namespace

const AccountCheck* AccountCheck::Find(std::string_view country, std::string_view account) {
  const auto fits = [](char character, char kind) {
    return kind == '?' || absl::ascii_isdigit(character) == (kind == '0');
  };
  for (const AccountCheck& check : kChecks) {
    if (check.country == country && std::ranges::equal(account, check.structure, fits))
      return &check;
  }
  return nullptr;
}

uint32_t AccountCheck::Error(std::string_view account) const {
  uint32_t written = 0;
  for (const char character : account.substr(start, size))
    written = 10 * written + IndexOf(character);
  return (written + modulus - right(account)) % modulus;
}

std::optional<std::string> AccountCheck::Spell(std::string_view account, uint32_t error) const {
  const uint32_t number = (right(account) + error) % modulus;
  if (structure[start] == 'A') return std::string(1, static_cast<char>('A' + number));
  std::string digits = absl::StrFormat("%0*d", static_cast<int>(size), number);
  if (digits.size() > size) return std::nullopt;
  return digits;
}

}  // namespace riffle
