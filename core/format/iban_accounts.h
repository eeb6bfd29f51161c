#ifndef RIFFLE_CORE_FORMAT_IBAN_ACCOUNTS_H_
#define RIFFLE_CORE_FORMAT_IBAN_ACCOUNTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace riffle {

// Where one country's account numbers have check characters of their own. An `account`
// is an IBAN without its first four characters, compact and in upper case.
struct AccountCheck {
  // Find returns null unless `country` has a check and `account` has its structure.
  static const AccountCheck* Find(std::string_view country, std::string_view account);

  // Error returns how far the written check is above the right one, mod `modulus`.
  uint32_t Error(std::string_view account) const;
  // Spell returns the check characters that give `account` that error, if any can.
  std::optional<std::string> Spell(std::string_view account, uint32_t error) const;

  std::string_view country;
  // For each character: 0 for a digit, A for a letter, and ? for either.
  std::string_view structure;
  size_t start;
  size_t size;
  uint32_t modulus;
  uint32_t (*right)(std::string_view account);
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_IBAN_ACCOUNTS_H_
