// A day of the Gregorian calendar, in a range.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "core/base/status_macros.h"
#include "core/format/date_pattern.h"
#include "core/format/factories.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

using Day = absl::CivilDay;

constexpr Day kUsualMin(1900, 1, 1);
constexpr Day kUsualMax(2099, 12, 31);

DateFields FieldsOf(Day day) { return {static_cast<int>(day.year()), day.month(), day.day()}; }

std::optional<Day> DayOf(DateFields fields) {
  const Day day(fields.year, fields.month, fields.day);  // This carries 30 February into March.
  if (day.month() != fields.month || day.day() != fields.day) return std::nullopt;
  return day;
}

std::string Iso(Day day) {
  return absl::StrFormat("%04d-%02d-%02d", day.year(), day.month(), day.day());
}

// Both ends are included.
struct Range {
  uint64_t size() const { return max - min + 1; }
  Range InYearOf(Day day) const {
    return {std::max(min, Day(day.year(), 1, 1)), std::min(max, Day(day.year(), 12, 31))};
  }

  Day min;
  Day max;
};

class DateFormat final : public Format {
 public:
  DateFormat(DatePattern pattern, Range range, bool keep_year)
      : pattern_(std::move(pattern)), range_(range), keep_year_(keep_year) {}

  std::string_view name() const override { return "date"; }

  std::vector<std::string> Settings() const override {
    return SettingList()
        .Add("keep_year", keep_year_)
        .Add("max_date", Iso(range_.max), Iso(kUsualMax))
        .Add("min_date", Iso(range_.min), Iso(kUsualMin))
        .Add("pattern", pattern_.name(), "iso")
        .Sorted();
  }

  TokenTraits Traits() const override {
    return {.keeps_json_number =
                pattern_.starts_with_full_year() && (keep_year_ || range_.min.year() >= 1000)};
  }

  FormatDescription Describe() const override {
    return {keep_year_ ? "The year and the separators stay in the clear."
                       : "Only the separators stay in the clear.",
            absl::StrCat("the dates from ", Iso(range_.min), " to ", Iso(range_.max),
                         keep_year_ ? " in the same year" : ""),
            pattern_.Write(FieldsOf(range_.min + (range_.max - range_.min) / 2))};
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    Day day;
    if (MaybeError error = Read(value, day)) return error;
    const Range candidates = Candidates(day);
    out.domain = {keep_year_ ? absl::StrCat(day.year()) : "", candidates.size(), !keep_year_};
    out.rank = static_cast<uint64_t>(day - candidates.min);
    return std::nullopt;
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    Day day;
    if (keep_year_) Read(value, day);
    return pattern_.Write(value,
                          FieldsOf(Candidates(day).min + static_cast<int64_t>(ranked.rank.word())));
  }

  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override {
    if (keep_year_) return Format::NamedDomain(name);
    return OnlyDomain(name, {"", range_.size(), true});
  }

 private:
  Range Candidates(Day day) const { return keep_year_ ? range_.InYearOf(day) : range_; }

  MaybeError Read(std::string_view value, Day& out) const {
    DateFields fields;
    if (MaybeError error = pattern_.Read(value, fields)) return error;
    if (pattern_.has_short_year()) {
      const int first = static_cast<int>(range_.min.year());
      fields.year = first + (fields.year + 100 - first % 100) % 100;
    }
    const std::optional<Day> day = DayOf(fields);
    if (!day.has_value()) {
      return ValueError{Reason::kMalformedValue,
                        absl::StrCat("read by the profile's pattern, ", pattern_.name(),
                                     ", the date is not in the calendar")};
    }
    if (*day < range_.min || *day > range_.max) {
      return ValueError{Reason::kOutOfRange,
                        absl::StrCat("the date is not between min_date (", Iso(range_.min),
                                     ") and max_date (", Iso(range_.max), ")")};
    }
    out = *day;
    return std::nullopt;
  }

  DatePattern pattern_;
  Range range_;
  bool keep_year_;
};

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

FormatOrError MakeDateFormat(const FormatOptions& options) {
  RIFFLE_ASSIGN_OR_RETURN(DatePattern pattern, DatePattern::Parse(options.pattern.value_or("iso")));
  Range range;
  RIFFLE_ASSIGN_OR_RETURN(range.min, ReadEnd("min_date", options.min_date, kUsualMin));
  RIFFLE_ASSIGN_OR_RETURN(range.max, ReadEnd("max_date", options.max_date, kUsualMax));
  if (range.max <= range.min) {
    return BadSetting("max_date",
                      absl::StrCat("must be after min_date, which is ", Iso(range.min)));
  }
  if (pattern.has_short_year() && range.max.year() - range.min.year() >= 100) {
    return BadSetting("pattern",
                      "YY needs a min_date and a max_date that span at most 100 calendar years");
  }
  const bool keep_year = options.keep_year.value_or(false);
  for (const auto& [name, day] :
       {std::pair("min_date", range.min), std::pair("max_date", range.max)}) {
    if (keep_year && range.InYearOf(day).size() == 1) {
      return BadSetting(name,
                        "is the only date in its year, so keep_year would make it its own token");
    }
  }
  return std::make_unique<DateFormat>(std::move(pattern), range, keep_year);
}

}  // namespace riffle
