#include "core/format/card.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/constant_time.h"
#include "core/format/compact_form.h"
#include "core/format/digit_string.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

constexpr size_t kMinLength = 12;
constexpr size_t kMaxLength = 19;
constexpr size_t kUsualLeading = 6;
constexpr size_t kMaxLeading = 8;
constexpr size_t kMaxTrailing = 4;

// The hidden digits but the last, which the Luhn remainder fixes.
std::span<uint8_t> FreeDigits(Digits& digits, size_t leading, size_t trailing) {
  return std::span(digits).subspan(leading, digits.size() - leading - trailing - 1);
}

// The sum of the digits of twice `digit`. Adding 3 carries into bit 3 from 5 up.
uint64_t Doubled(uint64_t digit) { return 2 * digit - 9 * ((digit + 3) >> 3); }
uint64_t Undoubled(uint64_t sum) { return (sum + 9 * (sum & 1)) >> 1; }

uint64_t LuhnRemainder(std::span<const uint8_t> digits) {
  uint64_t sum = 0;
  size_t left = digits.size();
  for (; left >= 2; left -= 2) sum += digits[left - 1] + Doubled(digits[left - 2]);
  if (left == 1) sum += digits[0];
  return sum % 10;
}

// Sets `kept` to length:leading:trailing:remainder.
void WriteKept(std::span<const uint8_t> digits, size_t leading, size_t trailing, uint64_t remainder,
               std::string& kept) {
  kept.assign(2 + leading + trailing + 4, ':');
  char* next = kept.data();
  const auto put = [&](uint64_t digit) { *next++ = static_cast<char>('0' + digit); };
  put(digits.size() / 10);
  put(digits.size() % 10);
  for (const std::span<const uint8_t> part : {digits.first(leading), digits.last(trailing)}) {
    ++next;
    std::ranges::for_each(part, put);
  }
  ++next;
  put(remainder);
}

// With fail_luhn, a card's remainder is 0 and a token's is 1.
MaybeError CheckRemainder(Direction direction, uint64_t remainder) {
  const bool is_card = direction == Direction::kForward;
  if (ct::Declassify(ct::Equal(remainder, is_card ? 0 : 1)) != 0) return std::nullopt;
  return ValueError{Reason::kWrongChecksum,
                    is_card ? "the number fails the Luhn check, which fail_luhn requires of a "
                              "card; is it mistyped, rounded by a spreadsheet, or already a token?"
                            : "the number is not a token of a profile with fail_luhn"};
}

}  // namespace

FormatOrError MakeCardFormat(const FormatOptions& options) {
  if (options.keep_first > kMaxLeading) return BadSetting("keep_first", "must be at most 8");
  if (options.keep_last > kMaxTrailing) return BadSetting("keep_last", "must be at most 4");
  if (options.eight_digit_bin == true && (options.keep_first || options.keep_last)) {
    return BadSetting("eight_digit_bin",
                      "does not go with keep_first or keep_last; use keep_first: 8 in its place");
  }
  return std::make_unique<CardFormat>(options);
}

CardFormat::CardFormat(const FormatOptions& options)
    : eight_digit_bin_(options.eight_digit_bin.value_or(false)),
      fail_luhn_(options.fail_luhn.value_or(false)),
      keep_first_(options.keep_first.value_or(kUsualLeading)),
      keep_last_(options.keep_last.value_or(kMaxTrailing)) {}

// PCI DSS lets a number of 16 digits or more show its first eight. A shorter one shows
// six at most, and here it hides at least five.
size_t CardFormat::LeadingDigits(size_t length) const {
  if (eight_digit_bin_) return std::min(kMaxLeading, length - 8);
  if (length >= 16) return keep_first_;
  return std::min({keep_first_, kUsualLeading, length - 5 - keep_last_});
}

std::vector<std::string> CardFormat::Settings() const {
  return SettingList()
      .Add("eight_digit_bin", eight_digit_bin_)
      .Add("fail_luhn", fail_luhn_)
      .Add("keep_first", keep_first_, kUsualLeading)
      .Add("keep_last", keep_last_, kMaxTrailing)
      .Sorted();
}

TokenTraits CardFormat::Traits() const { return {.keeps_json_number = keep_first_ > 0}; }

FormatDescription CardFormat::Describe() const {
  constexpr std::string_view kCounts[] = {"",     "one", "two",   "three", "four",
                                          "five", "six", "seven", "eight"};
  const size_t leading = LeadingDigits(kMaxLength);
  std::vector<std::string> clear = {"The length", "the separators"};
  if (leading == 1) clear.emplace_back("the first digit");
  if (leading > 1) clear.push_back(absl::StrCat("up to ", kCounts[leading], " leading digits"));
  if (keep_last_ > 0) clear.push_back(absl::StrCat("the last ", kCounts[keep_last_]));
  if (!fail_luhn_) clear.emplace_back("the Luhn remainder");
  FormatDescription description = {absl::StrCat(absl::StrJoin(clear.begin(), clear.end() - 1, ", "),
                                                " and ", clear.back(), " stay in the clear."),
                                   "the numbers with the same kept digits and Luhn remainder",
                                   "4242 4242 4242 4242", "its digits alone"};
  if (eight_digit_bin_) {
    description.warnings.emplace_back(
        "With eight_digit_bin, a 15-digit card hides only four digits, where PCI DSS asks for "
        "five. keep_first: 8 complies, and gives the same tokens for 16 digits or more.");
  }
  return description;
}

MaybeError CardFormat::Normalize(std::string_view value, std::string& out) const {
  return NormalizeToCompact(*this, value, out);
}

std::optional<std::string> CardFormat::Mask(std::string_view value) const {
  return MaskAllButLastFour(value);
}

MaybeError CardFormat::Split(Direction direction, std::string_view value, Ranked& out) const {
  Digits digits;
  if (MaybeError error = ReadIdentifier(value, digits)) return error;
  const size_t length = digits.size();
  if (length < kMinLength || length > kMaxLength) {
    return ValueError{Reason::kWrongLength,
                      absl::StrCat("a card number has 12 to 19 digits, not ", length)};
  }
  uint64_t remainder = LuhnRemainder(digits);
  if (fail_luhn_) {
    if (MaybeError error = CheckRemainder(direction, remainder)) return error;
    remainder = 0;
  }
  const size_t leading = LeadingDigits(length);
  WriteKept(digits, leading, keep_last_, remainder, out.domain.kept);
  const std::span<const uint8_t> free = FreeDigits(digits, leading, keep_last_);
  out.domain.n = PowerOfTen(free.size());
  out.rank = ReadNumber(free);
  return std::nullopt;
}

std::string CardFormat::Join(Direction direction, std::string_view value,
                             const Ranked& ranked) const {
  Digits digits;
  ReadIdentifier(value, digits);
  const uint64_t remainder =
      fail_luhn_ ? uint64_t{direction == Direction::kForward} : ranked.domain.kept.back() - '0';
  WriteNumber(ranked.rank.word(), FreeDigits(digits, LeadingDigits(digits.size()), keep_last_));
  uint8_t& fixed = digits[digits.size() - keep_last_ - 1];
  fixed = 0;
  const uint64_t missing = (remainder + 10 - LuhnRemainder(digits)) % 10;
  fixed = keep_last_ % 2 == 0 ? missing : Undoubled(missing);
  return ReplaceDigits(value, digits);
}

}  // namespace riffle
