#ifndef RIFFLE_CORE_FORMAT_PHONE_TEXT_H_
#define RIFFLE_CORE_FORMAT_PHONE_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/format/digit_string.h"
#include "core/format/value_error.h"

// How a phone number is written, and its one spelling under `normalize`.

namespace riffle {

struct DialingPlan;

struct PhoneText {
  // Read refuses what is not digits, separators, a plus sign and an extension.
  MaybeError Read(std::string_view value);

  // Whether 00 stands for the plus sign. A third zero makes it part of the number.
  bool HasExitCode() const {
    return !has_plus && end >= 2 && digits[0] == 0 && digits[1] == 0 &&
           (end == 2 || digits[2] != 0);
  }
  std::span<uint8_t> Extension() { return std::span(digits).subspan(end); }

  Digits digits;   // All of the value's.
  size_t end = 0;  // How many come before the extension.
  bool has_plus = false;
};

// CountryCodeLength takes the first two digits after the plus sign.
size_t CountryCodeLength(uint8_t first, uint8_t second);

// FindDialingPlan takes an ISO 3166-1 code such as "US", and returns null for an unknown one.
const DialingPlan* FindDialingPlan(std::string_view region);

// NormalizePhone sets `out` to E.164, then "x" and any extension. With no `home`, a
// number that has no country code is left without one.
MaybeError NormalizePhone(std::string_view value, const DialingPlan* home, std::string& out);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_PHONE_TEXT_H_
