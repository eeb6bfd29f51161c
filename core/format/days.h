#ifndef RIFFLE_CORE_FORMAT_DAYS_H_
#define RIFFLE_CORE_FORMAT_DAYS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/civil_time.h"
#include "core/format/date_pattern.h"
#include "core/format/format.h"
#include "core/format/options.h"
#include "core/format/settings.h"

namespace riffle {

using Day = absl::CivilDay;

// DayOf returns nothing for a date that is not in the calendar.
std::optional<Day> DayOf(DateFields fields);
DateFields FieldsOf(Day day);
// IsoDate returns YYYY-MM-DD.
std::string IsoDate(Day day);

// The candidates of a day, which `date` and `timestamp` share: the settings min_date,
// max_date, keep_year and shift_days.
class Days {
 public:
  static absl::StatusOr<Days> From(const FormatOptions& options);

  // Both are included.
  Day min() const { return range_.min; }
  Day max() const { return range_.max; }
  bool keep_year() const { return keep_year_; }
  uint32_t shift_days() const { return shift_days_; }

  SettingList Settings() const;
  // Describe fills all but `in_the_clear` and `example`.
  FormatDescription Describe() const;
  // A day to show in an example.
  Day Example() const;
  absl::StatusOr<Domain> NamedDomain(std::string_view name) const;

  // Rank refuses a day that is out of range.
  MaybeError Rank(Day day, Ranked& out) const;
  // Unrank returns the day at `ranked.rank` among the candidates that Rank gave.
  Day Unrank(const Ranked& ranked) const;

 private:
  struct Range {
    uint64_t size() const { return max - min + 1; }
    Range InYear(int64_t year) const;

    Day min;
    Day max;
  };

  Days() = default;

  Range range_;
  bool keep_year_ = false;
  uint32_t shift_days_ = 0;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_DAYS_H_
