#include "core/format/card.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/base/constant_time.h"
#include "core/format/digit_string.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

constexpr size_t kMinLength = 12;
constexpr size_t kMaxLength = 19;
constexpr size_t kTrailing = 4;

// The hidden digits but the last, which the Luhn remainder fixes. That one is
// fifth from the right, so Luhn never doubles it.
std::span<uint8_t> FreeDigits(Digits& digits, size_t leading) {
  return std::span(digits).subspan(leading, digits.size() - leading - kTrailing - 1);
}

// The sum of the digits of twice `digit`. Adding 3 carries into bit 3 from 5 up.
uint64_t Doubled(uint64_t digit) { return 2 * digit - 9 * ((digit + 3) >> 3); }

uint64_t LuhnRemainder(std::span<const uint8_t> digits) {
  uint64_t sum = 0;
  size_t left = digits.size();
  for (; left >= 2; left -= 2) sum += digits[left - 1] + Doubled(digits[left - 2]);
  if (left == 1) sum += digits[0];
  return sum % 10;
}

// Sets `kept` to length:leading:last4:remainder.
void WriteKept(std::span<const uint8_t> digits, size_t leading, uint64_t remainder,
               std::string& kept) {
  kept.assign(2 + leading + kTrailing + 4, ':');
  char* next = kept.data();
  const auto put = [&](uint64_t digit) { *next++ = static_cast<char>('0' + digit); };
  put(digits.size() / 10);
  put(digits.size() % 10);
  for (const std::span<const uint8_t> part : {digits.first(leading), digits.last(kTrailing)}) {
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
  return std::make_unique<CardFormat>(options);
}

// At least five digits stay hidden, or four with eight_digit_bin.
size_t CardFormat::LeadingDigits(size_t length) const {
  return eight_digit_bin_ ? std::min<size_t>(8, length - 8) : std::min<size_t>(6, length - 9);
}

std::vector<std::string> CardFormat::Settings() const {
  return SettingList()
      .Add("eight_digit_bin", eight_digit_bin_)
      .Add("fail_luhn", fail_luhn_)
      .Sorted();
}

TokenTraits CardFormat::Traits() const { return {.keeps_json_number = true}; }

FormatDescription CardFormat::Describe() const {
  return {absl::StrCat("The length, the separators, up to ", eight_digit_bin_ ? "eight" : "six",
                       " leading digits",
                       fail_luhn_ ? " and the last four" : ", the last four and the Luhn remainder",
                       " stay in the clear."),
          "the numbers with the same kept digits and Luhn remainder", "4242 4242 4242 4242"};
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
  WriteKept(digits, leading, remainder, out.domain.kept);
  out.domain.n = PowerOfTen(FreeDigits(digits, leading).size());
  out.rank = ReadNumber(FreeDigits(digits, leading));
  return std::nullopt;
}

std::string CardFormat::Join(Direction direction, std::string_view value,
                             const Ranked& ranked) const {
  Digits digits;
  ReadIdentifier(value, digits);
  const uint64_t remainder =
      fail_luhn_ ? uint64_t{direction == Direction::kForward} : ranked.domain.kept.back() - '0';
  WriteNumber(ranked.rank.word(), FreeDigits(digits, LeadingDigits(digits.size())));
  uint8_t& fixed = digits[digits.size() - kTrailing - 1];
  fixed = 0;
  fixed = (remainder + 10 - LuhnRemainder(digits)) % 10;
  return ReplaceDigits(value, digits);
}

}  // namespace riffle
