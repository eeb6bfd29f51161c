// An integer in a range, in the one spelling that an integer column gives back.

#include <charconv>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "core/format/characters.h"
#include "core/format/digit_string.h"
#include "core/format/factories.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

constexpr size_t kLongest = std::string_view("-9223372036854775808").size();

class IntegerFormat final : public Format {
 public:
  IntegerFormat(int64_t min, int64_t max) : min_(min), max_(max) {}

  std::string_view name() const override { return "integer"; }

  std::vector<std::string> Settings() const override {
    // `max` has no default, and is never `min`.
    return SettingList().Add("min", min_).Add("max", max_, min_).Sorted();
  }

  // A spreadsheet reads a negative number as a number, not as a formula.
  TokenTraits Traits() const override {
    return {.keeps_json_number = true, .new_punctuation = min_ < 0 && max_ >= 0 ? "-" : ""};
  }

  FormatDescription Describe() const override {
    return {"Nothing stays in the clear, not even the length.",
            absl::StrCat("the integers from ", min_, " to ", max_), Spell(RankOf(max_) / 2)};
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    const std::string_view core = TrimSpaces(value);
    const std::string_view digits = core.substr(core.starts_with('-') ? 1 : 0);
    if (const size_t bad = digits.find_first_not_of("0123456789"); bad != std::string_view::npos) {
      const std::string_view problem = digits[bad] == '.' ? "is a decimal point" : "is not a digit";
      return BadCharacter(value, OffsetIn(value, digits) + bad,
                          IsScientific(value) ? kScientific : problem);
    }
    if (digits.empty()) return ValueError{Reason::kWrongLength, "the value has no digits"};
    if (digits.starts_with('0') && core != "0") {
      return ValueError{Reason::kWrongSpelling,
                        "an integer has no leading zero; the format digits keeps a fixed width"};
    }
    int64_t number = 0;
    if (std::from_chars(core.data(), core.data() + core.size(), number).ec != std::errc() ||
        number < min_ || number > max_) {
      return ValueError{Reason::kOutOfRange, absl::StrCat("the integer is not between min (", min_,
                                                          ") and max (", max_, ")")};
    }
    out = {All(), RankOf(number)};
    return CheckRoom(value, kLongest);
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    return ReplaceCore(value, Spell(ranked.rank.word()));
  }

  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override {
    return OnlyDomain(name, All());
  }

 private:
  // Unsigned arithmetic wraps, so these hold across the whole of int64_t.
  uint64_t RankOf(int64_t number) const {
    return static_cast<uint64_t>(number) - static_cast<uint64_t>(min_);
  }
  std::string Spell(uint64_t rank) const {
    return absl::StrCat(static_cast<int64_t>(static_cast<uint64_t>(min_) + rank));
  }
  Domain All() const { return {"", Natural(RankOf(max_)) + 1, true}; }

  int64_t min_;
  int64_t max_;
};

}  // namespace

FormatOrError MakeIntegerFormat(const FormatOptions& options) {
  const int64_t min = options.min.value_or(0);
  if (*options.max <= min) {
    return BadSetting("max", absl::StrCat("must be above min, which is ", min));
  }
  return std::make_unique<IntegerFormat>(min, *options.max);
}

}  // namespace riffle
