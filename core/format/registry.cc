#include "core/format/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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
  // The one setting that has no default, if there is one.
  std::string_view needs;
};

std::vector<Entry> Entries() {
  return {
      {"digits", MakeDigitsFormat, {"keep_first", "keep_last"}},
      {"ssn", MakeSsnFormat, {"keep_last"}},
      {"card", MakeCardFormat, {"eight_digit_bin", "fail_luhn"}},
      {"phone", MakePhoneFormat, {"keep_first", "keep_last"}},
      {"email", MakeEmailFormat, {"keep_domain", "keep_first", "keep_last"}},
      {"date", MakeDateFormat, {"keep_year", "max_date", "min_date", "pattern"}},
      {"text", MakeTextFormat, {"keep_first", "keep_last", "separators"}},
      {"ipv4", MakeIpv4Format, {"keep_prefix_bits", "zero_padded"}},
      {"ipv6", MakeIpv6Format, {"keep_prefix_bits", "uppercase", "zero_padded"}},
      {"iban", MakeIbanFormat, {"keep_first", "keep_last"}},
      {"uuid", MakeUuidFormat, {"uppercase"}},
      {"integer", MakeIntegerFormat, {"max", "min"}, "max"},
      {"alphabet",
       MakeAlphabetFormat,
       {"alphabet", "keep_first", "keep_last", "separators"},
       "alphabet"},
      {"regex", MakeRegexFormat, {"pattern"}, "pattern"},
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
    if (std::ranges::count(entry.takes, setting) == 0) {
      return absl::InvalidArgumentError(absl::StrCat(setting, ": the format ", entry.name,
                                                     " does not take this setting; it takes ",
                                                     absl::StrJoin(entry.takes, ", ")));
    }
  }
  if (!entry.needs.empty() && std::ranges::count(given, entry.needs) == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat(entry.needs, ": the format ", entry.name, " needs this setting"));
  }
  return entry.make(options);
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
