#include "core/format/digits.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/numbers.h"
#include "core/format/digit_string.h"

namespace riffle {
namespace {

constexpr std::string_view kSeparators = " -./";

Domain DomainFor(size_t length) { return {.n = Natural::Power(10, length), .is_shared = true}; }

}  // namespace

MaybeError DigitsFormat::Split(Direction /*direction*/, std::string_view value, Ranked& out) const {
  Digits digits;
  if (MaybeError error = ReadDigits(value, kSeparators, digits)) return error;
  if (digits.empty()) return ValueError{Reason::kWrongLength, "the value has no digits"};
  out.domain = DomainFor(digits.size());
  for (size_t done = 0; done < digits.size(); done += kWordDigits) {
    const auto piece = std::span(digits).subspan(done, std::min(kWordDigits, digits.size() - done));
    // A value that fits in a word takes no variable-time arithmetic.
    out.rank = done == 0 ? ReadNumber(piece)
                         : out.rank * Natural::Power(10, piece.size()) + ReadNumber(piece);
  }
  return std::nullopt;
}

std::string DigitsFormat::Join(Direction /*direction*/, std::string_view value,
                               const Ranked& ranked) const {
  Digits digits;
  ReadDigits(value, kSeparators, digits);
  std::span<uint8_t> rest(digits);
  Natural number = ranked.rank;
  for (; rest.size() > kWordDigits; rest = rest.first(rest.size() - kWordDigits)) {
    Natural piece;
    std::tie(number, piece) = number.DivMod(Natural::Power(10, kWordDigits));
    WriteNumber(piece.word(), rest.last(kWordDigits));
  }
  WriteNumber(number.word(), rest);
  return ReplaceDigits(value, digits);
}

absl::StatusOr<Domain> DigitsFormat::NamedDomain(std::string_view name) const {
  size_t length = 0;
  if (!absl::SimpleAtoi(name, &length) || length < 1 || length > kWordDigits) {
    return absl::InvalidArgumentError("a domain of this format is a number of digits, such as 9");
  }
  return DomainFor(length);
}

}  // namespace riffle
