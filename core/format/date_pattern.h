#ifndef RIFFLE_CORE_FORMAT_DATE_PATTERN_H_
#define RIFFLE_CORE_FORMAT_DATE_PATTERN_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/format/value_error.h"

namespace riffle {

// As written, so perhaps not in the calendar, and with a year of two digits.
struct DateFields {
  int year = 0;
  int month = 0;
  int day = 0;
};

// One way to spell a date. Each date has one spelling in it, layout aside: outer
// spaces, a preset's separators, and the case of a month's name.
class DatePattern {
 public:
  // Parse takes a preset's name or a spelling such as "DD.MM.YYYY".
  static absl::StatusOr<DatePattern> Parse(std::string_view setting);

  MaybeError Read(std::string_view value, DateFields& out) const;
  // Write spells `date` in the layout of `value`, which Read must accept.
  std::string Write(std::string_view value, DateFields date) const;
  // Write spells `date` in the plainest layout.
  std::string Write(DateFields date) const;
  // MaskAllButYear returns `value`, which Read must accept, with "**" for the month and
  // for the day, however they were spelled.
  std::string MaskAllButYear(std::string_view value) const;

  // The setting, with "iso" for its equal.
  const std::string& name() const { return name_; }
  bool has_short_year() const { return spelling_.find("YYYY") == std::string::npos; }
  bool starts_with_full_year() const { return spelling_.starts_with("YYYY"); }

 private:
  // A run of `width` times the letter `field`, or else one literal character.
  struct Element {
    bool IsName() const { return field == 'M' && width > 2; }
    bool StartsWithDigit() const;

    char field = 0;
    size_t width = 0;
    std::string literal;
  };

  DatePattern() = default;

  absl::Status Check() const;
  // Also sets each of `pieces` to the text of its element.
  MaybeError Read(std::string_view value, DateFields& out,
                  std::span<std::string_view> pieces) const;
  // Returns the start of `rest` that `element` matches, which is empty if none does.
  std::string_view Match(const Element& element, std::string_view rest, int& number) const;
  std::string Write(DateFields date, std::span<const std::string_view> pieces) const;
  ValueError Mismatch(std::string_view value, size_t offset) const;

  std::string name_;
  std::string spelling_;
  std::string_view other_separators_;  // What a preset takes for a slash.
  std::vector<Element> elements_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_DATE_PATTERN_H_
