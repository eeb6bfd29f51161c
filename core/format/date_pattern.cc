#include "core/format/date_pattern.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/format/characters.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

constexpr size_t kMaxCharacters = 40;
// Four bytes for each character, which also covers the longest month.
constexpr size_t kLongest = 4 * kMaxCharacters;

constexpr struct {
  std::string_view name;
  std::string_view spelling;
  std::string_view other_separators;
} kPresets[] = {
    {"iso", "YYYY-MM-DD", ""},
    {"us", "MM/DD/YYYY", "-"},
    {"european", "DD/MM/YYYY", "-."},
};

constexpr std::string_view kMonths[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};

using Pieces = std::array<std::string_view, kMaxCharacters>;

int& FieldOf(DateFields& date, char field) {
  if (field == 'Y') return date.year;
  return field == 'M' ? date.month : date.day;
}

// A month's name as "Jan", "JAN" or "jan", after the first two letters of `model`.
std::string MonthName(int month, size_t width, std::string_view model) {
  const std::string_view name =
      kMonths[month - 1].substr(0, width == 3 ? 3 : std::string_view::npos);
  if (model.size() < 2) return std::string(name);
  if (absl::ascii_islower(model[0])) return absl::AsciiStrToLower(name);
  return absl::ascii_isupper(model[1]) ? absl::AsciiStrToUpper(name) : std::string(name);
}

}  // namespace

bool DatePattern::Element::StartsWithDigit() const {
  return field == 0 ? absl::ascii_isdigit(literal[0]) : !IsName();
}

absl::StatusOr<DatePattern> DatePattern::Parse(std::string_view setting) {
  DatePattern pattern;
  pattern.name_ = setting == kPresets[0].spelling ? kPresets[0].name : setting;
  pattern.spelling_ = setting;
  for (const auto& preset : kPresets) {
    if (preset.name != setting) continue;
    pattern.spelling_ = preset.spelling;
    pattern.other_separators_ = preset.other_separators;
  }
  RIFFLE_ASSIGN_OR_RETURN(const std::u32string codes, DecodeSetting("pattern", pattern.spelling_));
  if (codes.size() > kMaxCharacters) return BadSetting("pattern", "must be at most 40 characters");
  std::vector<Element>& elements = pattern.elements_;
  for (const char32_t code : codes) {
    if (code == 'Y' || code == 'M' || code == 'D') {
      const char field = static_cast<char>(code);
      if (elements.empty() || elements.back().field != field) elements.push_back({field});
      ++elements.back().width;
    } else if (code < 0x80 && absl::ascii_isalpha(code) && code != 'T' && code != 'Z') {
      return BadSetting("pattern",
                        "must be iso, us, european, or a spelling such as DD.MM.YYYY whose fields "
                        "are YYYY or YY; MM, M, MMM or MMMM; and DD or D");
    } else {
      elements.push_back({.literal = ToUtf8({&code, 1})});
    }
  }
  RIFFLE_RETURN_IF_ERROR(pattern.Check());
  return pattern;
}

absl::Status DatePattern::Check() const {
  for (const char field : {'Y', 'M', 'D'}) {
    if (std::ranges::count(elements_, field, &Element::field) != 1) {
      return BadSetting("pattern", "must have the year, the month and the day, once each");
    }
  }
  if (TrimSpaces(spelling_) != spelling_) {
    return BadSetting("pattern", "must not start or end with a space");
  }
  for (size_t i = 0; i < elements_.size(); ++i) {
    const auto& [field, width, literal] = elements_[i];
    if (width > (field == 'D' ? 2 : 4) || (field == 'Y' && width % 2 == 1)) {
      return BadSetting("pattern", absl::StrCat(std::string(width, field), " is not a field"));
    }
    if (width == 1 && i + 1 < elements_.size() && elements_[i + 1].StartsWithDigit()) {
      return BadSetting("pattern", "M and D have no fixed width, so no digit may follow them");
    }
  }
  return absl::OkStatus();
}

std::string_view DatePattern::Match(const Element& element, std::string_view rest,
                                    int& number) const {
  if (element.field == 0) {
    if (rest.starts_with(element.literal)) return rest.substr(0, element.literal.size());
    const bool is_other = !rest.empty() && absl::StrContains(other_separators_, rest[0]);
    return rest.substr(0, is_other ? 1 : 0);
  }
  if (element.IsName()) {
    for (number = 1; number <= 12; ++number) {
      const std::string name = MonthName(number, element.width, rest);
      if (rest.starts_with(name)) return rest.substr(0, name.size());
    }
    return {};
  }
  const size_t most = std::min(rest.size(), std::max<size_t>(element.width, 2));
  size_t digits = 0;
  for (; digits < most && absl::ascii_isdigit(rest[digits]); ++digits) {
    number = 10 * number + (rest[digits] - '0');
  }
  return rest.substr(0, digits);
}

ValueError DatePattern::Mismatch(std::string_view value, size_t offset) const {
  const std::string_view core = TrimSpaces(value);
  const bool is_serial = core.size() == 5 && std::ranges::all_of(core, absl::ascii_isdigit);
  std::string problem = absl::StrCat("does not fit the profile's pattern, ", spelling_);
  if (is_serial) {
    problem += "; a spreadsheet has probably saved the date as a count of days";
  } else if (absl::StrContains(core, ':') && !absl::StrContains(spelling_, ':')) {
    problem += "; the format timestamp takes a time of day";
  }
  if (offset == OffsetIn(value, core) + core.size()) {
    return {Reason::kMalformedValue, "the value is too short, and " + problem};
  }
  return BadCharacter(value, offset, problem, Reason::kMalformedValue);
}

MaybeError DatePattern::Read(std::string_view value, DateFields& out,
                             std::span<std::string_view> pieces) const {
  std::string_view rest = TrimSpaces(value);
  for (size_t i = 0; i < elements_.size(); ++i) {
    const Element& element = elements_[i];
    const size_t offset = OffsetIn(value, rest);
    int number = 0;
    const std::string_view piece = pieces[i] = Match(element, rest, number);
    if (piece.empty() || (element.field == 'Y' && piece.size() < element.width)) {
      return Mismatch(value, offset + piece.size());
    }
    if (element.width == 2 && piece.size() == 1) {
      return BadCharacter(value, offset,
                          absl::StrCat("is a single digit, but the profile's pattern is ",
                                       spelling_, "; in a pattern, M and D have no leading zero"),
                          Reason::kWrongSpelling);
    }
    if (element.width == 1 && piece[0] == '0') {
      return BadCharacter(value, offset,
                          absl::StrCat("is a leading zero, but the profile's pattern is ",
                                       spelling_, "; in a pattern, MM and DD have two digits"),
                          Reason::kWrongSpelling);
    }
    if (element.field != 0) FieldOf(out, element.field) = number;
    rest.remove_prefix(piece.size());
  }
  if (!rest.empty()) return Mismatch(value, OffsetIn(value, rest));
  return CheckRoom(value, kLongest);
}

MaybeError DatePattern::Read(std::string_view value, DateFields& out) const {
  Pieces pieces;
  return Read(value, out, pieces);
}

std::string DatePattern::Write(DateFields date, std::span<const std::string_view> pieces) const {
  std::string text;
  for (size_t i = 0; i < elements_.size(); ++i) {
    const Element& element = elements_[i];
    if (element.field == 0) {
      text += pieces[i].empty() ? std::string_view(element.literal) : pieces[i];
    } else if (element.IsName()) {
      text += MonthName(date.month, element.width, pieces[i]);
    } else {
      const int number = FieldOf(date, element.field);
      absl::StrAppendFormat(&text, "%0*d", static_cast<int>(element.width),
                            element.width == 2 ? number % 100 : number);
    }
  }
  return text;
}

std::string DatePattern::Write(std::string_view value, DateFields date) const {
  Pieces pieces;
  DateFields ignored;
  Read(value, ignored, pieces);
  return ReplaceCore(value, Write(date, pieces));
}

std::string DatePattern::Write(DateFields date) const { return Write(date, Pieces()); }

std::string DatePattern::MaskAllButYear(std::string_view value) const {
  Pieces pieces;
  DateFields ignored;
  Read(value, ignored, pieces);
  std::string text;
  for (size_t i = 0; i < elements_.size(); ++i) {
    text += elements_[i].field == 'M' || elements_[i].field == 'D' ? "**" : pieces[i];
  }
  return ReplaceCore(value, text);
}

}  // namespace riffle
