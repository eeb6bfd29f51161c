// IPv4 and IPv6 addresses. How an address is written depends on its bits, so a
// profile declares one spelling, and a value must be written in it.

#include <arpa/inet.h>

#include <array>
#include <cstdint>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/format/characters.h"
#include "core/format/factories.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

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

std::string SpellIpv4(uint32_t address, bool zero_padded) {
  std::string text;
  for (int shift = 24; shift >= 0; shift -= 8) {
    absl::StrAppend(
        &text, absl::Dec(address >> shift & 0xFF, zero_padded ? absl::kZeroPad3 : absl::kNoPad),
        shift > 0 ? "." : "");
  }
  return text;
}

// `text` has only digits and dots. Unlike inet_pton, this takes leading zeros.
std::optional<uint32_t> ParseIpv4(std::string_view text) {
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

class Ipv4Format final : public Format {
 public:
  Ipv4Format(int prefix, bool zero_padded) : subnet_{32, prefix}, zero_padded_(zero_padded) {}

  std::string_view name() const override { return "ipv4"; }

  std::vector<std::string> Settings() const override {
    return SettingList()
        .Add("keep_prefix_bits", subnet_.prefix)
        .Add("zero_padded", zero_padded_)
        .Sorted();
  }

  FormatDescription Describe() const override {
    return {subnet_.InTheClear(),
            subnet_.prefix == 0 ? "every IPv4 address" : "the addresses with the same prefix",
            SpellIpv4(0xC0000201, zero_padded_)};
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    if (MaybeError error = CheckCore(value, "0123456789.", "is not a digit or a dot")) return error;
    const std::optional<uint32_t> address = ParseIpv4(TrimSpaces(value));
    if (!address.has_value()) {
      return ValueError{Reason::kMalformedValue,
                        "an IPv4 address is four numbers from 0 to 255, with dots between them"};
    }
    if (SpellIpv4(*address, zero_padded_) != TrimSpaces(value)) {
      return ValueError{Reason::kWrongSpelling,
                        zero_padded_ ? "zero_padded is set, so each number needs three digits"
                                     : "a number has a leading zero, but zero_padded is not set"};
    }
    out = subnet_.Rank(*address);
    return CheckRoom(value, INET_ADDRSTRLEN - 1);
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    const Bits address = subnet_.Unrank(*ParseIpv4(TrimSpaces(value)), ranked.rank);
    return ReplaceCore(value, SpellIpv4(static_cast<uint32_t>(address), zero_padded_));
  }

  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override {
    if (subnet_.prefix > 0) return Format::NamedDomain(name);
    return OnlyDomain(name, subnet_.Rank(0).domain);
  }

 private:
  Subnet subnet_;
  bool zero_padded_;
};

constexpr int kGroups = 8;
constexpr size_t kLongestIpv6 = 39;
// An IPv4 address inside an IPv6 one, as in ::ffff:192.0.2.1, has this many bits before it.
constexpr int kMappedPrefix = 96;

std::optional<Bits> ParseIpv6(std::string_view text) {
  std::array<uint8_t, 16> bytes;
  if (inet_pton(AF_INET6, std::string(text).c_str(), bytes.data()) != 1) return std::nullopt;
  Bits address = 0;
  for (const uint8_t byte : bytes) address = address << 8 | byte;
  return address;
}

// RFC 5952 unless `zero_padded`. What inet_ntop writes varies between C libraries.
std::string SpellIpv6(Bits address, bool zero_padded) {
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

class Ipv6Format final : public Format {
 public:
  Ipv6Format(int prefix, bool zero_padded, bool uppercase)
      : subnet_{128, prefix}, zero_padded_(zero_padded), uppercase_(uppercase) {}

  std::string_view name() const override { return "ipv6"; }

  std::vector<std::string> Settings() const override {
    return SettingList()
        .Add("keep_prefix_bits", subnet_.prefix)
        .Add("uppercase", uppercase_)
        .Add("zero_padded", zero_padded_)
        .Sorted();
  }

  FormatDescription Describe() const override {
    return {subnet_.InTheClear() +
                (zero_padded_ ? "" : " An IPv4 address written after ::ffff: stays one."),
            subnet_.prefix == 0 ? "every IPv6 address" : "the addresses with the same prefix",
            Spell(absl::MakeUint128(0x20010DB8'00000000, 1), false)};
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    if (MaybeError error =
            CheckCore(value, "0123456789abcdefABCDEF:.", "is not a hex digit or a colon")) {
      return error;
    }
    const std::string_view core = TrimSpaces(value);
    const std::optional<Bits> address = ParseIpv6(core);
    if (!address.has_value()) {
      return ValueError{Reason::kMalformedValue,
                        "an IPv6 address is eight groups of hex digits, or fewer with one ::"};
    }
    if (const std::string expected = Spell(*address, IsMapped(core)); expected != core) {
      return ValueError{Reason::kWrongSpelling, std::string(SpellingProblem(core, expected))};
    }
    out = SubnetOf(core).Rank(*address);
    return CheckRoom(value, kLongestIpv6);
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    const std::string_view core = TrimSpaces(value);
    const Bits address = SubnetOf(core).Unrank(*ParseIpv6(core), ranked.rank);
    return ReplaceCore(value, Spell(address, IsMapped(core)));
  }

 private:
  bool IsMapped(std::string_view core) const {
    return !zero_padded_ && core.find('.') != std::string_view::npos;
  }

  Subnet SubnetOf(std::string_view core) const {
    return IsMapped(core) ? Subnet{128, std::max(subnet_.prefix, kMappedPrefix)} : subnet_;
  }

  std::string Spell(Bits address, bool is_mapped) const {
    std::string text = is_mapped ? "::ffff:" + SpellIpv4(static_cast<uint32_t>(address), false)
                                 : SpellIpv6(address, zero_padded_);
    if (uppercase_) absl::AsciiStrToUpper(&text);
    return text;
  }

  std::string_view SpellingProblem(std::string_view core, const std::string& expected) const {
    if (absl::AsciiStrToLower(core) == absl::AsciiStrToLower(expected)) {
      return uppercase_ ? "a hex digit is in lower case, but uppercase is set"
                        : "a hex digit is in upper case, but uppercase is not set";
    }
    return zero_padded_
               ? "zero_padded is set, so the address needs eight groups of four hex digits"
               : "the address is not in the short form of RFC 5952, and zero_padded is not set";
  }

  Subnet subnet_;
  bool zero_padded_;
  bool uppercase_;
};

}  // namespace

FormatOrError MakeIpv4Format(const FormatOptions& options) {
  const uint32_t prefix = options.keep_prefix_bits.value_or(0);
  if (prefix >= 32) return BadSetting("keep_prefix_bits", "must be below 32");
  return std::make_unique<Ipv4Format>(prefix, options.zero_padded.value_or(false));
}

FormatOrError MakeIpv6Format(const FormatOptions& options) {
  const uint32_t prefix = options.keep_prefix_bits.value_or(0);
  if (prefix >= 128) return BadSetting("keep_prefix_bits", "must be below 128");
  return std::make_unique<Ipv6Format>(prefix, options.zero_padded.value_or(false),
                                      options.uppercase.value_or(false));
}

}  // namespace riffle
