// A day of the Gregorian calendar, in a range.

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/format/date_pattern.h"
#include "core/format/days.h"
#include "core/format/factories.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

class DateFormat final : public Format {
 public:
  DateFormat(DatePattern pattern, const Days& days) : pattern_(std::move(pattern)), days_(days) {}

  std::string_view name() const override { return "date"; }
  uint32_t ShiftDays() const override { return days_.shift_days(); }

  std::vector<std::string> Settings() const override {
    return days_.Settings().Add("pattern", pattern_.name(), "iso").Sorted();
  }

  TokenTraits Traits() const override {
    return {.keeps_json_number = pattern_.starts_with_full_year() &&
                                 (days_.keep_year() || days_.min().year() >= 1000)};
  }

  FormatDescription Describe() const override {
    FormatDescription description = days_.Describe();
    description.in_the_clear = "Only the separators stay in the clear.";
    if (days_.keep_year()) {
      description.in_the_clear = "The year and the separators stay in the clear.";
    } else if (ShiftDays() > 0) {
      description.in_the_clear = absl::StrCat(
          "The date to within ", ShiftDays(),
          " days, and the order and intervals of one tweak's dates, stay in the clear.");
    }
    description.example = pattern_.Write(FieldsOf(days_.Example()));
    return description;
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    DateFields fields;
    if (MaybeError error = pattern_.Read(value, fields)) return error;
    if (pattern_.has_short_year()) {
      const int first = static_cast<int>(days_.min().year());
      fields.year = first + (fields.year + 100 - first % 100) % 100;
    }
    const std::optional<Day> day = DayOf(fields);
    if (!day.has_value()) {
      return ValueError{Reason::kMalformedValue,
                        absl::StrCat("read by the profile's pattern, ", pattern_.name(),
                                     ", the date is not in the calendar")};
    }
    return days_.Rank(*day, out);
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    return pattern_.Write(value, FieldsOf(days_.Unrank(ranked)));
  }

  std::optional<std::string> Mask(std::string_view value) const override {
    if (ShiftDays() > 0) return std::nullopt;
    return pattern_.MaskAllButYear(value);
  }

  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override {
    return days_.NamedDomain(name);
  }

 private:
  DatePattern pattern_;
  Days days_;
};

}  // namespace

FormatOrError MakeDateFormat(const FormatOptions& options) {
  RIFFLE_ASSIGN_OR_RETURN(DatePattern pattern, DatePattern::Parse(options.pattern.value_or("iso")));
  RIFFLE_ASSIGN_OR_RETURN(const Days days, Days::From(options));
  if (pattern.has_short_year() && days.max().year() - days.min().year() >= 100) {
    return BadSetting(
        "pattern", days.shift_days() > 0
                       ? "YY does not go with shift_days"
                       : "YY needs a min_date and a max_date that span at most 100 calendar years");
  }
  return std::make_unique<DateFormat>(std::move(pattern), days);
}

}  // namespace riffle
