#include "core/format/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/format/card.h"
#include "core/format/digits.h"
#include "core/format/factories.h"
#include "core/format/ssn.h"

namespace riffle {
namespace {

using Names = std::vector<std::string_view>;

struct Entry {
  std::string_view name;
  FormatOrError (*make)(const FormatOptions&);
  Names takes;
  Pasted pasted = Pasted::kNothing;
  // The one setting that has no default, if there is one.
  std::string_view needs;
};

// Each also takes keep_values.
std::vector<Entry> Entries() {
  constexpr Pasted kNumber = Pasted::kLayoutAndDigits;
  return {
      {"digits", MakeDigitsFormat, {"keep_first", "keep_last"}, kNumber},
      {"ssn", MakeSsnFormat, {"keep_last", "normalize"}, kNumber},
      {"card",
       MakeCardFormat,
       {"eight_digit_bin", "fail_luhn", "keep_first", "keep_last", "normalize"},
       kNumber},
      {"phone", MakePhoneFormat, {"keep_first", "keep_last", "normalize", "region"}, kNumber},
      {"email",
       MakeEmailFormat,
       {"append_invalid", "keep_domain", "keep_first", "keep_last", "normalize"}},
      {"date", MakeDateFormat, {"keep_year", "max_date", "min_date", "pattern", "shift_days"}},
      {"timestamp",
       MakeTimestampFormat,
       {"keep_time", "keep_year", "max_date", "min_date", "shift_days"}},
      {"text", MakeTextFormat, {"keep_first", "keep_last", "normalize", "separators"}},
      {"sealed", MakeSealedFormat, {"normalize", "pad"}},
      {"ip", MakeIpFormat, {"keep_ipv4_bits", "keep_ipv6_bits", "normalize"}},
      {"ipv4", MakeIpv4Format, {"keep_prefix_bits", "normalize", "zero_padded"}},
      {"ipv6", MakeIpv6Format, {"keep_prefix_bits", "normalize", "uppercase", "zero_padded"}},
      {"iban",
       MakeIbanFormat,
       {"keep_first", "keep_last", "national_check", "normalize"},
       Pasted::kLayout},
      {"uuid", MakeUuidFormat, {"normalize", "uppercase"}},
      {"national_id", MakeNationalIdFormat, {"normalize", "scheme"}, kNumber, "scheme"},
      {"integer", MakeIntegerFormat, {"max", "min"}, Pasted::kNothing, "max"},
      {"alphabet",
       MakeAlphabetFormat,
       {"alphabet", "keep_first", "keep_last", "separators"},
       Pasted::kNothing,
       "alphabet"},
      {"regex", MakeRegexFormat, {"pattern"}, Pasted::kNothing, "pattern"},
  };
}

Names GivenSettings(const FormatOptions& options) {
  Names given;
  ForEachSetting(options, [&](std::string_view name, const auto& setting) {
    if (setting.has_value()) given.push_back(name);
  });
  return given;
}

FormatOrError Make(const Entry& entry, const FormatOptions& options) {
  const Names given = GivenSettings(options);
  for (const std::string_view setting : given) {
    if (setting != "keep_values" && std::ranges::count(entry.takes, setting) == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          setting, ": the format ", entry.name, " does not take this setting; it takes ",
          absl::StrJoin(entry.takes, ", "), " and keep_values"));
    }
  }
  if (!entry.needs.empty() && std::ranges::count(given, entry.needs) == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat(entry.needs, ": the format ", entry.name, " needs this setting"));
  }
  RIFFLE_ASSIGN_OR_RETURN(std::unique_ptr<const Format> format, entry.make(options));
  return WithCommonSettings(options, WithPasted(entry.pasted, std::move(format)));
}

}  // namespace

FormatOrError MakeFormat(std::string_view name, const FormatOptions& options) {
  Names known;
  for (const Entry& entry : Entries()) {
    if (entry.name == name) return Make(entry, options);
    known.push_back(entry.name);
  }
  return absl::InvalidArgumentError(absl::StrCat("format: there is none called \"", name,
                                                 "\"; there are ", absl::StrJoin(known, ", ")));
}

std::vector<std::string_view> BuiltInFormatNames() {
  Names names;
  for (const Entry& entry : Entries()) {
    if (entry.needs.empty()) names.push_back(entry.name);
  }
  return names;
}

}  // namespace riffle
