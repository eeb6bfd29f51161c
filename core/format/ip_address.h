#ifndef RIFFLE_CORE_FORMAT_IP_ADDRESS_H_
#define RIFFLE_CORE_FORMAT_IP_ADDRESS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "core/format/format.h"

// What the formats ip, ipv4 and ipv6 share: an address's text and its rank.

namespace riffle {

inline constexpr size_t kLongestIpv4 = 15;
inline constexpr size_t kLongestIpv6 = 39;
// An IPv4 address inside an IPv6 one, as in ::ffff:192.0.2.1, has this many bits before it.
inline constexpr int kMappedPrefix = 96;

using Bits = absl::uint128;

// Of an address's `width` bits, the first `prefix` stay. `prefix` is below `width`.
struct Subnet {
  Bits HostMask() const { return ~Bits(0) >> (128 - (width - prefix)); }

  Ranked Rank(Bits address) const {
    std::string kept;
    if (prefix > 0) kept = absl::StrCat(address >> (width - prefix), "/", prefix);
    return {{kept, Natural::FromWide(HostMask()) + 1, prefix == 0},
            Natural::FromWide(address & HostMask())};
  }
  Bits Unrank(Bits address, const Natural& rank) const {
    return (address & ~HostMask()) | rank.ToWide();
  }

  std::string InTheClear() const {
    return prefix == 0 ? "Nothing stays in the clear."
                       : absl::StrCat("The first ", prefix, " bits stay in the clear.");
  }

  int width;
  int prefix;
};

// Unlike inet_pton, ParseIpv4 takes leading zeros, and reads them as decimal.
std::optional<uint32_t> ParseIpv4(std::string_view text);
std::string SpellIpv4(uint32_t address, bool zero_padded);

// `text` has no NUL.
std::optional<Bits> ParseIpv6(std::string_view text);
// SpellIpv6 follows section 4 of RFC 5952 unless `zero_padded`.
std::string SpellIpv6(Bits address, bool zero_padded);

inline bool IsMappedIpv4(Bits address) { return (address >> 32) == 0xFFFF; }
inline std::string SpellMappedIpv4(Bits address) {
  return "::ffff:" + SpellIpv4(static_cast<uint32_t>(address), false);
}

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_IP_ADDRESS_H_
