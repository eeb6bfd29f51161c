#ifndef RIFFLE_CORE_FORMAT_OPTIONS_H_
#define RIFFLE_CORE_FORMAT_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>

namespace riffle {

// A profile's settings for its format, each named as in the configuration. Every
// one decides tokens. docs/formats.md has the details.
struct FormatOptions {
  // How many characters at each end stay in the clear, layout aside. For digits,
  // alphabet, text, phone, email and iban. An ssn takes only a `keep_last` of 4.
  std::optional<uint32_t> keep_first;
  std::optional<uint32_t> keep_last;

  // card: keep up to eight leading digits instead of six.
  std::optional<bool> eight_digit_bin;
  // card: accept only numbers that pass the Luhn check, and give tokens that fail it.
  std::optional<bool> fail_luhn;

  // email: whether the part after the @ stays in the clear. It does by default.
  std::optional<bool> keep_domain;

  // integer: the range, with both ends included. `max` is required; `min` is 0 by default.
  std::optional<int64_t> min;
  std::optional<int64_t> max;

  // alphabet, required: the characters that are permuted, in ascending order.
  std::optional<std::string> alphabet;
  // alphabet and text: the characters that are copied to the token.
  std::optional<std::string> separators;

  // regex, required: the pattern that a whole value matches.
  // date: "iso" (the default), "us", "european", or a spelling such as "DD.MM.YYYY".
  std::optional<std::string> pattern;

  // date: the range as YYYY-MM-DD, with both ends included; 1900 to 2099 by default.
  std::optional<std::string> min_date;
  std::optional<std::string> max_date;
  // date: whether the year stays in the clear.
  std::optional<bool> keep_year;

  // ipv4 and ipv6: how many leading bits stay in the clear.
  std::optional<uint32_t> keep_prefix_bits;
  // ipv4 and ipv6: whether each part is written at full width, as in 192.000.002.001.
  std::optional<bool> zero_padded;
  // ipv6 and uuid: whether hex digits are in upper case.
  std::optional<bool> uppercase;
};

// ForEachSetting calls `visit(name, field)` for each field of a FormatOptions.
template <typename Options, typename Visit>
void ForEachSetting(Options& options, Visit visit) {
  // A new field stops this from compiling until it is listed.
  auto& [keep_first, keep_last, eight_digit_bin, fail_luhn, keep_domain, min, max, alphabet,
         separators, pattern, min_date, max_date, keep_year, keep_prefix_bits, zero_padded,
         uppercase] = options;
  visit("keep_first", keep_first);
  visit("keep_last", keep_last);
  visit("eight_digit_bin", eight_digit_bin);
  visit("fail_luhn", fail_luhn);
  visit("keep_domain", keep_domain);
  visit("min", min);
  visit("max", max);
  visit("alphabet", alphabet);
  visit("separators", separators);
  visit("pattern", pattern);
  visit("min_date", min_date);
  visit("max_date", max_date);
  visit("keep_year", keep_year);
  visit("keep_prefix_bits", keep_prefix_bits);
  visit("zero_padded", zero_padded);
  visit("uppercase", uppercase);
}

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_OPTIONS_H_
