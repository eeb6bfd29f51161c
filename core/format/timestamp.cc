// A day, a time and a zone, as ISO 8601, PostgreSQL and MySQL write them. The day, the
// clock and the fraction are hidden in three steps, so that a token that loses the end of
// its fraction still restores to the right second. Zeros at the end stay zeros, because a
// database adds and drops them.

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/format/characters.h"
#include "core/format/days.h"
#include "core/format/digit_string.h"
#include "core/format/factories.h"

namespace riffle {
namespace {

constexpr size_t kMaxFractionDigits = 9;
constexpr uint64_t kMinutes = 24 * 60;

// A number, and where its digits are. One that is not written has none, and is 0.
struct Field {
  void Write(uint64_t new_number, std::string& text) const {
    for (size_t i = digits; i-- > 0; new_number /= 10) {
      text[offset + i] = static_cast<char>('0' + new_number % 10);
    }
  }

  size_t offset = 0;
  size_t digits = 0;
  int number = 0;
};

struct Timestamp {
  DateFields Date() const { return {year.number, month.number, day.number}; }

  Field year, month, day, hour, minute, second;
  Field fraction;  // Up to its last digit that is not 0.
  size_t fraction_zeros = 0;
};

// Reads the core of a value from the left.
class Reader {
 public:
  explicit Reader(std::string_view value) : value_(value), rest_(TrimSpaces(value)) {}

  MaybeError Read(Timestamp& out) {
    if (!TakeDate(out) || !(rest_.empty() || (TakeTime(out) && TakeZone() && rest_.empty()))) {
      constexpr std::string_view kExpected = "a timestamp such as 2001-02-03 04:05:06.789+00";
      if (rest_.empty()) {
        return ValueError{Reason::kMalformedValue,
                          absl::StrCat("the value is too short for ", kExpected)};
      }
      return BadCharacter(value_, OffsetIn(value_, rest_), absl::StrCat("does not fit ", kExpected),
                          Reason::kMalformedValue);
    }
    if (!DayOf(out.Date()).has_value()) {
      return ValueError{Reason::kMalformedValue, "the date is not in the calendar"};
    }
    if (out.hour.number > 23 || out.minute.number > 59 || out.second.number > 59) {
      return ValueError{Reason::kMalformedValue, "the time is not from 00:00:00 to 23:59:59"};
    }
    return std::nullopt;
  }

 private:
  bool AtDigit() const { return !rest_.empty() && absl::ascii_isdigit(rest_[0]); }

  bool TakeOneOf(std::string_view characters) {
    if (rest_.empty() || !absl::StrContains(characters, rest_[0])) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // Takes up to `most` digits, and returns whether there were that many.
  bool Take(size_t most, Field& field) {
    field = {OffsetIn(value_, rest_)};
    for (; field.digits < most && AtDigit(); ++field.digits, rest_.remove_prefix(1)) {
      field.number = 10 * field.number + (rest_[0] - '0');
    }
    return field.digits == most;
  }

  bool TakeDate(Timestamp& out) {
    if (!Take(4, out.year)) return false;
    const bool has_hyphens = TakeOneOf("-");
    return Take(2, out.month) && (!has_hyphens || TakeOneOf("-")) && Take(2, out.day);
  }

  bool TakeTime(Timestamp& out) {
    if (!TakeOneOf("Tt ") || !Take(2, out.hour)) return false;
    const bool has_colons = TakeOneOf(":");
    if (!Take(2, out.minute)) return false;
    if (!(has_colons ? TakeOneOf(":") : AtDigit())) return true;
    if (!Take(2, out.second)) return false;
    if (!TakeOneOf(".,")) return true;
    if (!AtDigit()) return false;
    Field& fraction = out.fraction;
    Take(kMaxFractionDigits, fraction);
    for (; fraction.digits > 0 && fraction.number % 10 == 0; --fraction.digits) {
      fraction.number /= 10;
      ++out.fraction_zeros;
    }
    return true;
  }

  bool TakeZone() {
    if (rest_.empty()) return true;
    TakeOneOf(" ");
    if (TakeOneOf("Zz") || absl::ConsumePrefix(&rest_, "UTC") ||
        absl::ConsumePrefix(&rest_, "GMT")) {
      return true;
    }
    if (!TakeOneOf("+-") || !TakeZonePart(23)) return false;
    // PostgreSQL gives seconds for a day before its zone had standard time.
    for (int part = 0; part < 2 && (TakeOneOf(":") || AtDigit()); ++part) {
      if (!TakeZonePart(59)) return false;
    }
    return true;
  }

  bool TakeZonePart(int max) {
    const std::string_view before = rest_;
    Field field;
    if (!Take(2, field)) return false;
    if (field.number > max) rest_ = before;
    return field.number <= max;
  }

  std::string_view value_;
  std::string_view rest_;
};

// `value` must be one that Reader accepts.
Timestamp Reread(std::string_view value) {
  Timestamp timestamp;
  Reader(value).Read(timestamp);
  return timestamp;
}

// A whole minute stays one, so that 04:05 and 04:05:00 get the same time. Midnight stays
// midnight, which is what a database makes of a date that stands alone.
class Clock final : public Ranking {
 public:
  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    Timestamp time;
    if (MaybeError error = Reader(value).Read(time)) return error;
    const uint64_t minute = 60 * time.hour.number + time.minute.number;
    const std::string day = IsoDate(*DayOf(time.Date()));
    if (time.second.number != 0) {
      out = {{"second:" + day, 59 * kMinutes}, 59 * minute + time.second.number - 1};
    } else if (minute != 0) {
      out = {{"minute:" + day, kMinutes - 1}, minute - 1};
    } else {
      out.domain.n = 1;
    }
    return std::nullopt;
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    const Timestamp time = Reread(value);
    std::string text(value);
    uint64_t minute = ranked.rank.word();
    if (time.second.number != 0) {
      time.second.Write(minute % 59 + 1, text);
      minute /= 59;
    } else if (time.hour.number != 0 || time.minute.number != 0) {
      ++minute;
    }
    time.hour.Write(minute / 60, text);
    time.minute.Write(minute % 60, text);
    return text;
  }
};

// The candidates have as many digits, and do not end in 0.
class Fraction final : public Ranking {
 public:
  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    Timestamp time;
    if (MaybeError error = Reader(value).Read(time)) return error;
    out.domain.n = 1;
    if (time.fraction.digits == 0) return std::nullopt;
    const uint64_t number = time.fraction.number;
    out = {{absl::StrFormat("fraction:%sT%02d:%02d:%02d", IsoDate(*DayOf(time.Date())),
                            time.hour.number, time.minute.number, time.second.number),
            9 * PowerOfTen(time.fraction.digits - 1)},
           number - number / 10 - 1};
    return std::nullopt;
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    std::string text(value);
    Reread(value).fraction.Write(ranked.rank.word() + ranked.rank.word() / 9 + 1, text);
    return text;
  }
};

class TimestampFormat final : public Format {
 public:
  TimestampFormat(const Days& days, bool keep_time) : days_(days), keep_time_(keep_time) {}

  std::string_view name() const override { return "timestamp"; }
  uint32_t ShiftDays() const override { return days_.shift_days(); }

  std::vector<std::string> Settings() const override {
    return days_.Settings().Add("keep_time", keep_time_, ShiftDays() > 0).Sorted();
  }

  FormatDescription Describe() const override {
    FormatDescription description = days_.Describe();
    description.in_the_clear =
        absl::StrCat(days_.keep_year() ? "The year, the" : "The", " separators, the zone",
                     keep_time_ ? " and the time of day"
                                : ", midnight, a whole minute and a fraction's last zeros",
                     " stay in the clear.");
    if (ShiftDays() > 0) {
      absl::StrAppend(&description.in_the_clear, " So do the date to within ", ShiftDays(),
                      " days, and the order and intervals of one tweak's dates.");
    }
    if (!keep_time_) description.domain += ", at any time of day";
    description.example = IsoDate(days_.Example()) + " 14:22:05+00";
    return description;
  }

  std::vector<const Ranking*> LaterSteps() const override {
    if (keep_time_) return {};
    return {&clock_, &fraction_};
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    Timestamp time;
    if (MaybeError error = Reader(value).Read(time)) return error;
    return days_.Rank(*DayOf(time.Date()), out);
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    const Timestamp time = Reread(value);
    const Day day = days_.Unrank(ranked);
    std::string text(value);
    time.year.Write(day.year(), text);
    time.month.Write(day.month(), text);
    time.day.Write(day.day(), text);
    return text;
  }

  std::optional<std::string> Mask(std::string_view value) const override {
    if (ShiftDays() > 0) return std::nullopt;
    Timestamp time = Reread(value);
    time.fraction.digits += time.fraction_zeros;
    std::string text(value);
    for (const Field& field :
         {time.month, time.day, time.hour, time.minute, time.second, time.fraction}) {
      text.replace(field.offset, field.digits, field.digits, '*');
    }
    return text;
  }

  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override {
    return days_.NamedDomain(name);
  }

 private:
  Days days_;
  bool keep_time_;
  Clock clock_;
  Fraction fraction_;
};

}  // namespace

FormatOrError MakeTimestampFormat(const FormatOptions& options) {
  RIFFLE_ASSIGN_OR_RETURN(const Days days, Days::From(options));
  const bool keep_time = options.keep_time.value_or(days.shift_days() > 0);
  if (days.shift_days() > 0 && !keep_time) {
    return BadSetting("keep_time", "shift_days always keeps the time of day");
  }
  return std::make_unique<TimestampFormat>(days, keep_time);
}

}  // namespace riffle
