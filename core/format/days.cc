#include "core/format/days.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"

namespace riffle {
namespace {

constexpr Day kUsualMin(1900, 1, 1);
constexpr Day kUsualMax(2099, 12, 31);
constexpr uint32_t kMaxShiftDays = 36'500;

absl::StatusOr<Day> ReadEnd(std::string_view name, const std::optional<std::string>& text,
                            Day usual) {
  if (!text.has_value()) return usual;
  DateFields fields;
  if (DatePattern::Parse("iso")->Read(*text, fields).has_value() || !DayOf(fields).has_value() ||
      fields.year == 0) {
    return BadSetting(name, "must be a date from 0001-01-01 to 9999-12-31, written as YYYY-MM-DD");
  }
  return *DayOf(fields);
}

}  // namespace

std::optional<Day> DayOf(DateFields fields) {
  const Day day(fields.year, fields.month, fields.day);  // This carries 30 February into March.
  if (day.month() != fields.month || day.day() != fields.day) return std::nullopt;
  return day;
}

DateFields FieldsOf(Day day) { return {static_cast<int>(day.year()), day.month(), day.day()}; }

std::string IsoDate(Day day) {
  return absl::StrFormat("%04d-%02d-%02d", day.year(), day.month(), day.day());
}

Days::Range Days::Range::InYear(int64_t year) const {
  return {std::max(min, Day(year, 1, 1)), std::min(max, Day(year, 12, 31))};
}

absl::StatusOr<Days> Days::From(const FormatOptions& options) {
  Days days;
  Range& range = days.range_;
  days.keep_year_ = options.keep_year.value_or(false);
  if (options.shift_days.has_value()) {
    days.shift_days_ = *options.shift_days;
    if (days.shift_days_ < 1 || days.shift_days_ > kMaxShiftDays) {
      return BadSetting("shift_days", "must be from 1 to 36500");
    }
    if (options.min_date || options.max_date || days.keep_year_) {
      return BadSetting("shift_days", "does not go with min_date, max_date or keep_year");
    }
    range = {Day(1, 1, 1), Day(9999, 12, 31)};
    return days;
  }
  RIFFLE_ASSIGN_OR_RETURN(range.min, ReadEnd("min_date", options.min_date, kUsualMin));
  RIFFLE_ASSIGN_OR_RETURN(range.max, ReadEnd("max_date", options.max_date, kUsualMax));
  if (range.max <= range.min) {
    return BadSetting("max_date",
                      absl::StrCat("must be after min_date, which is ", IsoDate(range.min)));
  }
  for (const auto& [name, day] :
       {std::pair("min_date", range.min), std::pair("max_date", range.max)}) {
    if (days.keep_year_ && range.InYear(day.year()).size() == 1) {
      return BadSetting(name,
                        "is the only date in its year, so keep_year would make it its own token");
    }
  }
  return days;
}

SettingList Days::Settings() const {
  if (shift_days_ > 0) return SettingList().Add("shift_days", shift_days_);
  return SettingList()
      .Add("keep_year", keep_year_)
      .Add("max_date", IsoDate(range_.max), IsoDate(kUsualMax))
      .Add("min_date", IsoDate(range_.min), IsoDate(kUsualMin));
}

FormatDescription Days::Describe() const {
  if (shift_days_ == 0) {
    return {.domain = absl::StrCat("the dates from ", IsoDate(range_.min), " to ",
                                   IsoDate(range_.max), keep_year_ ? " in the same year" : "")};
  }
  return {.domain = absl::StrCat("the other dates within ", shift_days_,
                                 " days, by one offset for each tweak"),
          .warnings = {"One known date gives away all the dates of its tweak, so the right to "
                       "tokenize is as strong here as the right to detokenize."}};
}

Day Days::Example() const {
  const Range range = shift_days_ > 0 ? Range{kUsualMin, kUsualMax} : range_;
  return range.min + (range.max - range.min) / 2;
}

absl::StatusOr<Domain> Days::NamedDomain(std::string_view name) const {
  if (keep_year_ || shift_days_ > 0) return NoDomainToWarm();
  return OnlyDomain(name, {"", range_.size(), true});
}

MaybeError Days::Rank(Day day, Ranked& out) const {
  if (day < range_.min || day > range_.max) {
    if (shift_days_ > 0) return ValueError{Reason::kOutOfRange, "there is no year 0"};
    return ValueError{Reason::kOutOfRange,
                      absl::StrCat("the date is not between min_date (", IsoDate(range_.min),
                                   ") and max_date (", IsoDate(range_.max), ")")};
  }
  const Range candidates = keep_year_ ? range_.InYear(day.year()) : range_;
  out.domain = {keep_year_ ? absl::StrCat(day.year()) : "", candidates.size(), !keep_year_};
  out.rank = static_cast<uint64_t>(day - candidates.min);
  return std::nullopt;
}

Day Days::Unrank(const Ranked& ranked) const {
  int year = 0;
  CHECK(!keep_year_ || absl::SimpleAtoi(ranked.domain.kept, &year));
  return (keep_year_ ? range_.InYear(year) : range_).min + static_cast<int64_t>(ranked.rank.word());
}

}  // namespace riffle
