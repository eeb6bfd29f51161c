#include "core/format/card.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/base/constant_time.h"
#include "core/format/digit_string.h"

namespace riffle {
namespace {

constexpr size_t kMinLength = 12;
constexpr size_t kMaxLength = 19;
constexpr size_t kTrailing = 4;

// At least five digits stay hidden.
size_t LeadingDigits(size_t length) { return std::min<size_t>(6, length - 9); }

// The hidden digits but the last, which the Luhn remainder fixes. That one is
// fifth from the right, so Luhn never doubles it.
std::span<uint8_t> FreeDigits(Digits& digits) {
  const size_t leading = LeadingDigits(digits.size());
  return std::span(digits).subspan(leading, digits.size() - leading - kTrailing - 1);
}

uint64_t LuhnRemainder(std::span<const uint8_t> digits) {
  uint64_t sum = 0;
  for (size_t from_right = 0; from_right < digits.size(); ++from_right) {
    const uint64_t digit = digits[digits.size() - 1 - from_right];
    sum += from_right % 2 == 0 ? digit : 2 * digit - (9 & ct::Less(4, digit));
  }
  return sum % 10;
}

void AppendDigits(std::span<const uint8_t> digits, std::string& out) {
  for (const uint8_t digit : digits) out += static_cast<char>('0' + digit);
}

}  // namespace

MaybeError CardFormat::Split(Direction /*direction*/, std::string_view value, Ranked& out) const {
  Digits digits;
  if (MaybeError error = ReadIdentifier(value, digits)) return error;
  const size_t length = digits.size();
  if (length < kMinLength || length > kMaxLength) {
    return ValueError{Reason::kWrongLength,
                      absl::StrCat("a card number has 12 to 19 digits, not ", length)};
  }
  std::string& kept = out.domain.kept;
  absl::StrAppend(&kept, length, ":");
  AppendDigits(std::span(digits).first(LeadingDigits(length)), kept);
  kept += ':';
  AppendDigits(std::span(digits).last(kTrailing), kept);
  kept += ':';
  kept += static_cast<char>('0' + LuhnRemainder(digits));
  out.domain.n = Natural::Power(10, FreeDigits(digits).size());
  out.rank = ReadNumber(FreeDigits(digits));
  return std::nullopt;
}

std::string CardFormat::Join(Direction /*direction*/, std::string_view value,
                             const Ranked& ranked) const {
  Digits digits;
  ReadIdentifier(value, digits);
  const uint64_t remainder = LuhnRemainder(digits);
  WriteNumber(ranked.rank.word(), FreeDigits(digits));
  uint8_t& fixed = digits[digits.size() - kTrailing - 1];
  fixed = 0;
  fixed = (remainder + 10 - LuhnRemainder(digits)) % 10;
  return ReplaceDigits(value, digits);
}

}  // namespace riffle
