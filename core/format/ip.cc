// The formats ipv4 and ipv6. How an address is written depends on its bits, so a
// profile declares one spelling, and a value must be written in it.

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/format/characters.h"
#include "core/format/factories.h"
#include "core/format/ip_address.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

constexpr std::string_view kIpv6Characters = "0123456789abcdefABCDEF:.";

ValueError WrongSpelling(std::string_view problem) {
  return {Reason::kWrongSpelling, absl::StrCat(problem, "; normalize takes any spelling")};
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
            SpellIpv4(0xC0000201, zero_padded_),
            zero_padded_ ? "four numbers of three digits" : "four numbers with no leading zeros"};
  }

  MaybeError Normalize(std::string_view value, std::string& out) const override {
    const std::optional<uint32_t> address = ParseIpv4(TrimSpaces(value));
    out = address.has_value() ? SpellIpv4(*address, zero_padded_) : std::string(value);
    return std::nullopt;
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    if (MaybeError error = CheckCore(
            value, "0123456789.",
            "is not a digit or a dot; the format ip takes IPv6, a prefix length and a port too"))
      return error;
    const std::optional<uint32_t> address = ParseIpv4(TrimSpaces(value));
    if (!address.has_value()) {
      return ValueError{Reason::kMalformedValue,
                        "an IPv4 address is four numbers from 0 to 255, with dots between them"};
    }
    if (SpellIpv4(*address, zero_padded_) != TrimSpaces(value)) {
      return WrongSpelling(zero_padded_
                               ? "zero_padded is set, so each number needs three digits"
                               : "a number has a leading zero, but zero_padded is not set");
    }
    out = subnet_.Rank(*address);
    return CheckRoom(value, kLongestIpv4);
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
            Spell(absl::MakeUint128(0x20010DB8'00000000, 1), false), "the spelling of the example"};
  }

  MaybeError Normalize(std::string_view value, std::string& out) const override {
    out = value;
    if (CheckCore(value, kIpv6Characters, "").has_value()) return std::nullopt;
    if (const std::optional<Bits> address = ParseIpv6(TrimSpaces(value))) {
      out = Spell(*address, !zero_padded_ && IsMappedIpv4(*address));
    }
    return std::nullopt;
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    if (MaybeError error = CheckCore(value, kIpv6Characters,
                                     "is not a hex digit or a colon; the format ip takes a prefix "
                                     "length, a port and a zone too")) {
      return error;
    }
    const std::string_view core = TrimSpaces(value);
    const std::optional<Bits> address = ParseIpv6(core);
    if (!address.has_value()) {
      return ValueError{Reason::kMalformedValue,
                        "an IPv6 address is eight groups of hex digits, or fewer with one ::; the "
                        "format ip takes IPv4 too"};
    }
    if (const std::string expected = Spell(*address, IsMapped(core)); expected != core) {
      return WrongSpelling(SpellingProblem(core, expected));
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
    std::string text = is_mapped ? SpellMappedIpv4(address) : SpellIpv6(address, zero_padded_);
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
