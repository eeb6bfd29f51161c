#include "core/format/phone_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/format/characters.h"
#include "core/format/phone_regions.h"

namespace riffle {
namespace {

constexpr std::string_view kSeparators = " -./()";
constexpr std::string_view kDecimal = "0123456789";
constexpr size_t kMaxExtensionDigits = 6;
constexpr size_t kNone = std::string_view::npos;

// Returns the size of the mark that starts `text`, such as ", ext:", or 0 if none does.
size_t ExtensionMarkSize(std::string_view text) {
  const size_t start = text[0] == ',' || text[0] == ';' ? text.find_first_not_of(' ', 1) : 0;
  if (start == kNone) return 0;
  for (const std::string_view word : {"extension", "extn", "ext", "x", "#"}) {
    if (!absl::StartsWithIgnoreCase(text.substr(start), word)) continue;
    const size_t end = start + word.size();
    const size_t next = text.find_first_not_of(" .", end);
    return next != kNone && (text[next] == ':' || text[next] == '=') ? next + 1 : end;
  }
  return 0;
}

// Turns the digits of a number that has no plus sign into its country code and the rest.
MaybeError AddCountryCode(const DialingPlan& home, std::string& digits) {
  std::string_view rest = digits;
  const auto leaves_a_number = [&](std::string_view start) {
    return rest.starts_with(start) && rest.size() >= start.size() + home.shortest;
  };
  if (!home.exit.empty() && rest.starts_with(home.exit)) {
    digits.erase(0, home.exit.size());
  } else if (rest.starts_with("00")) {
    if (home.exit.empty() || home.exit.starts_with("00")) {
      return ValueError{Reason::kMalformedValue,
                        "in the profile's region a carrier's code can follow 00, so write the "
                        "number with a plus sign"};
    }
    digits.erase(0, 2);
  } else if (!home.trunk.empty() && leaves_a_number(home.trunk)) {
    digits.replace(0, home.trunk.size(), home.code);
  } else if (!rest.starts_with(home.code) || rest.size() <= home.longest) {
    if (!home.trunk.empty() && leaves_a_number(home.code)) {
      return ValueError{Reason::kMalformedValue,
                        "the number may or may not start with the country code of the profile's "
                        "region, so write it with a plus sign or with its trunk prefix"};
    }
    if (rest.size() < home.shortest || rest.size() > home.longest) {
      return ValueError{Reason::kWrongLength,
                        "no whole number of the profile's region is of this length, so write it "
                        "with a plus sign and its country code, or use a profile with no region"};
    }
    digits.insert(0, home.code);
  }
  return std::nullopt;
}

// As in +44 (0)20. Where the trunk prefix is not 0, a zero is part of the number.
void DropTrunkZeros(std::string& digits) {
  const auto has_trunk = [&](const DialingPlan& plan) {
    return plan.trunk == "0" && digits.starts_with(plan.code);
  };
  const DialingPlan* plan = std::ranges::find_if(kDialingPlans, has_trunk);
  if (plan == std::end(kDialingPlans)) return;
  const size_t start = plan->code.size();
  digits.erase(start, digits.find_first_not_of('0', start) - start);
}

}  // namespace

MaybeError PhoneText::Read(std::string_view value) {
  // With tel:, the plus sign and the extension's mark blanked, only separators remain.
  std::string text(value);
  size_t start = std::min(text.find_first_not_of(' '), text.size());
  if (absl::StartsWithIgnoreCase(value.substr(start), "tel:")) {
    text.replace(start, 4, 4, ' ');
    start += 4;
  }
  const size_t plus = text.find_first_not_of(" (");
  has_plus = plus != kNone && text[plus] == '+';
  if (has_plus) text[plus] = ' ';
  const size_t mark = text.find_first_of("eExX#,;");
  if (mark != kNone) {
    const size_t size = ExtensionMarkSize(value.substr(mark));
    text.replace(mark, size, size, ' ');
  }
  if (MaybeError error = ReadDigits(text, kSeparators, digits)) return error;

  const std::string_view main = TrimSpaces(value.substr(0, mark).substr(start));
  if (main.size() >= 2 && main.find_first_not_of(kDecimal) == main.size() - 2 &&
      main[main.size() - 2] == '.') {
    return BadCharacter(value, main.size() - 2 + OffsetIn(value, main), kDecimalPoint);
  }
  end = std::ranges::count_if(main, absl::ascii_isdigit);
  if (mark != kNone && (Extension().empty() || Extension().size() > kMaxExtensionDigits)) {
    return ValueError{Reason::kWrongLength, "an extension has 1 to 6 digits"};
  }
  return std::nullopt;
}

// Country codes are a prefix code, so these lengths hold for codes yet to be assigned.
size_t CountryCodeLength(uint8_t first, uint8_t second) {
  // For each first digit, the second digits that end a code.
  constexpr std::string_view kEnds[] = {"",         "",        "07", "0123469", "013456789",
                                        "12345678", "0123456", "",   "1246",    "0123458"};
  if (first == 1 || first == 7) return 1;
  return kEnds[first].find(kDecimal[second]) == kNone ? 3 : 2;
}

const DialingPlan* FindDialingPlan(std::string_view region) {
  for (const DialingPlan& plan : kDialingPlans) {
    for (const std::string_view each : absl::StrSplit(plan.regions, ' ')) {
      if (each == region) return &plan;
    }
  }
  return nullptr;
}

MaybeError NormalizePhone(std::string_view value, const DialingPlan* home, std::string& out) {
  PhoneText text;
  if (MaybeError error = text.Read(value)) return error;
  std::string digits;
  AppendDigits(std::span(text.digits).first(text.end), digits);
  const bool has_code = text.has_plus || home != nullptr || text.HasExitCode();
  if (has_code && !text.has_plus) {
    if (home == nullptr) {
      digits.erase(0, 2);
    } else if (MaybeError error = AddCountryCode(*home, digits)) {
      return error;
    }
  }
  if (has_code) DropTrunkZeros(digits);
  out = absl::StrCat(has_code ? "+" : "", digits, text.Extension().empty() ? "" : "x");
  AppendDigits(text.Extension(), out);
  return std::nullopt;
}

}  // namespace riffle
