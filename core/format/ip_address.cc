#include "core/format/ip_address.h"

#include <arpa/inet.h>

#include <array>

namespace riffle {

std::string SpellIpv4(uint32_t address, bool zero_padded) {
  std::string text;
  for (int shift = 24; shift >= 0; shift -= 8) {
    absl::StrAppend(
        &text, absl::Dec(address >> shift & 0xFF, zero_padded ? absl::kZeroPad3 : absl::kNoPad),
        shift > 0 ? "." : "");
  }
  return text;
}

std::optional<uint32_t> ParseIpv4(std::string_view text) {
  if (text.find_first_not_of("0123456789.") != std::string_view::npos) return std::nullopt;
  uint32_t address = 0;
  for (int part = 0; part < 4; ++part) {
    const std::string_view digits = text.substr(0, text.find('.'));
    const bool is_last = digits.size() == text.size();
    if (digits.empty() || digits.size() > 3 || is_last != (part == 3)) return std::nullopt;
    uint32_t octet = 0;
    for (const char digit : digits) octet = 10 * octet + (digit - '0');
    if (octet > 0xFF) return std::nullopt;
    address = address << 8 | octet;
    text.remove_prefix(digits.size() + (is_last ? 0 : 1));
  }
  return address;
}

std::optional<Bits> ParseIpv6(std::string_view text) {
  std::array<uint8_t, 16> bytes;
  if (inet_pton(AF_INET6, std::string(text).c_str(), bytes.data()) != 1) return std::nullopt;
  Bits address = 0;
  for (const uint8_t byte : bytes) address = address << 8 | byte;
  return address;
}

// What inet_ntop writes varies between C libraries.
std::string SpellIpv6(Bits address, bool zero_padded) {
  constexpr int kGroups = 8;
  const auto group = [&](int i) {
    return static_cast<uint16_t>(address >> (16 * (kGroups - 1 - i)));
  };
  // The first longest run of two or more zero groups.
  int gap = kGroups;
  int gap_length = 1;
  for (int i = 0, run = 0; i < kGroups && !zero_padded; ++i) {
    run = group(i) == 0 ? run + 1 : 0;
    if (run > gap_length) {
      gap = i + 1 - run;
      gap_length = run;
    }
  }
  std::string text;
  for (int i = 0; i < kGroups; i += i == gap ? gap_length : 1) {
    if (i == gap) {
      text += "::";
    } else {
      absl::StrAppend(&text, text.empty() || text.ends_with(':') ? "" : ":",
                      absl::Hex(group(i), zero_padded ? absl::kZeroPad4 : absl::kNoPad));
    }
  }
  return text;
}

}  // namespace riffle
