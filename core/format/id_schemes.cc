#include "core/format/id_schemes.h"

#include <algorithm>
#include <cstdint>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/format/check_digits.h"

namespace riffle {
namespace {

using Weights = std::initializer_list<uint32_t>;

bool IsOneRepeated(std::string_view body) { return body.find_first_not_of(body[0]) == body.npos; }
std::string DigitOrNone(uint32_t number) { return number < 10 ? absl::StrCat(number) : ""; }

// Two digits, of which the second covers the first.
std::string Brazilian(std::string_view body, Weights weights) {
  if (IsOneRepeated(body)) return "";
  std::string number(body);
  for (int i = 0; i < 2; ++i)
    absl::StrAppend(&number, Mod11Digit(WeightedSum(number, weights)) % 10);
  return number.substr(body.size());
}

std::string Cpf(std::string_view body) { return Brazilian(body, {11, 10, 9, 8, 7, 6, 5, 4, 3, 2}); }

std::string Cnpj(std::string_view body) {
  return Brazilian(body, {6, 5, 4, 3, 2, 9, 8, 7, 6, 5, 4, 3, 2});
}

std::string Bsn(std::string_view body) {
  if (body == "00000000") return "";
  return DigitOrNone(WeightedSum(body, {9, 8, 7, 6, 5, 4, 3, 2}) % 11);
}

std::string Pesel(std::string_view body) {
  return absl::StrCat(WeightedSum(body, {9, 7, 3, 1, 9, 7, 3, 1, 9, 7}) % 10);
}

std::string Luhn(std::string_view body) { return absl::StrCat(LuhnDigit(body)); }

// The product in the dihedral group of order 10, whose first five members are its rotations.
uint32_t Dihedral(uint32_t a, uint32_t b) {
  return (a < 5 ? a + b : a + 10 - b) % 5 + ((a < 5) == (b < 5) ? 0 : 5);
}

// Verhoeff's check. No Aadhaar number is a palindrome.
std::string Aadhaar(std::string_view body) {
  uint32_t product = 0;
  for (size_t i = 0; i < body.size(); ++i) {
    uint32_t digit = body[body.size() - 1 - i] - '0';
    for (size_t turn = 0; turn < (i + 1) % 8; ++turn) digit = "1576283094"[digit] - '0';
    product = Dihedral(product, digit);
  }
  const std::string number = absl::StrCat(body, product < 5 ? (5 - product) % 5 : product);
  return std::ranges::equal(number, std::views::reverse(number)) ? "" : number.substr(body.size());
}

// A foreigner's number, the NIE, starts with X, Y or Z for 0, 1 or 2.
std::string Dni(std::string_view body) {
  std::string digits(body);
  if (digits[0] >= 'X') digits[0] -= 'X' - '0';
  return {"TRWAGMYFPDXBNJZSQVHLCKE"[Remainder(digits, 23)]};
}

std::string Nhs(std::string_view body) {
  return DigitOrNone(Mod11Digit(WeightedSum(body, {10, 9, 8, 7, 6, 5, 4, 3, 2})));
}

using Birthday = IdScheme::Birthday;

constexpr IdScheme kSchemes[] = {
    {"br_cnpj", "11.222.333/0001-81", 12, 2, Cnpj, {{{"0123456789", ""}}}, Birthday::kNone, true},
    {"br_cpf", "123.456.789-09", 9, 2, Cpf},
    {"ca_sin", "123 456 782", 8, 1, Luhn, {{{"12345679", ""}, {"08", "other"}}}},
    {"es_dni", "12345678Z", 8, 1, Dni, {{{"0123456789", ""}, {"XYZ", "nie"}}}},
    {"gb_nhs", "999 123 4578", 9, 1, Nhs},
    {"in_aadhaar", "2341 2341 2346", 11, 1, Aadhaar, {{{"23456789", ""}}}},
    {"nl_bsn", "123456782", 8, 1, Bsn},
    {"pl_pesel", "44051401359", 10, 1, Pesel, {}, Birthday::kPolish},
    {"se_personnummer", "811228-9874", 9, 1, Luhn, {}, Birthday::kSwedish},
};

}  // namespace

std::span<const IdScheme> IdSchemes() { return kSchemes; }

}  // namespace riffle
