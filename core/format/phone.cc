// A phone number: a prefix that stays (+, 00, a country code, zeros), a national
// number and perhaps an extension. The start of the national number, its *head*,
// decides how the number is read, so it stays in its class. Other digits are free.

#include <algorithm>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/format/characters.h"
#include "core/format/digit_string.h"
#include "core/format/factories.h"
#include "core/format/kept_ends.h"
#include "core/math/mixed_radix.h"

namespace riffle {
namespace {

constexpr std::string_view kUnits = "digits of the national number";
constexpr std::string_view kSeparators = " -./()";
constexpr std::string_view kDecimal = "0123456789";
constexpr size_t kMaxDigits = 15;  // E.164's limit.
constexpr size_t kMinNationalDigits = 4;
constexpr size_t kMaxExtensionDigits = 6;
constexpr size_t kLineDigits = 4;
constexpr size_t kMaxHeadDigits = 6;
constexpr uint32_t kPowersOfTen[] = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000};
constexpr size_t kNone = std::string_view::npos;

// Country codes are a prefix code, so these lengths hold for codes yet to be assigned.
size_t CountryCodeLength(uint8_t first, uint8_t second) {
  // For each first digit, the second digits that end a code.
  constexpr std::string_view kEnds[] = {"",         "",        "07", "0123469", "013456789",
                                        "12345678", "0123456", "",   "1246",    "0123458"};
  if (first == 1 || first == 7) return 1;
  return kEnds[first].find(kDecimal[second]) == kNone ? 3 : 2;
}

// A North American area or exchange *code* is from 200 to 999 and does not end in 11.
constexpr uint32_t kCodes = 792;
bool IsCode(uint32_t code) { return code >= 200 && code % 100 != 11; }
uint32_t CodesBelow(uint32_t code) { return code <= 200 ? 0 : code - 200 - (code - 112) / 100; }

// A class of heads.
struct Heads {
  enum Kind {
    kAny,       // One digit.
    kRegular,   // An exchange code, with an area code before it or not.
    kIrregular  // Any other three or six digits.
  };

  uint32_t RegularBelow(uint32_t head) const {
    if (digits == 3) return CodesBelow(head);
    return CodesBelow(head / 1000) * kCodes + (IsCode(head / 1000) ? CodesBelow(head % 1000) : 0);
  }
  // How many heads of this class are below `head`.
  uint32_t Below(uint32_t head) const {
    if (kind == kRegular) return RegularBelow(head);
    return std::max(head, lowest) - lowest - (kind == kIrregular ? RegularBelow(head) : 0);
  }

  Kind kind = kAny;
  size_t digits = 1;
  uint32_t lowest = 1;
};

struct Number {
  std::span<uint8_t> National() { return std::span(digits).subspan(begin, end - begin); }
  std::span<uint8_t> Extension() { return std::span(digits).subspan(end); }
  uint32_t Head() { return ReadNumber(National().first(heads.digits)); }

  Digits digits;  // All of the value's.
  size_t begin = 0;
  size_t end = 0;
  bool has_plus = false;
  std::string label;
  Heads heads;
};

// Sets `digits`, `end` and `has_plus`.
MaybeError ReadNumberAndExtension(std::string_view value, Number& out) {
  // With the plus sign and the extension's mark blanked, only separators remain.
  std::string text(value);
  const size_t plus = text.find_first_not_of(" (");
  out.has_plus = plus != kNone && text[plus] == '+';
  if (out.has_plus) text[plus] = ' ';
  size_t mark = text.find_first_of("eExX");
  if (mark != kNone) {
    const size_t size = absl::StartsWithIgnoreCase(value.substr(mark), "ext") ? 3 : 1;
    if (size == 3 || text[mark] == 'x' || text[mark] == 'X') text.replace(mark, size, size, ' ');
  }
  if (MaybeError error = ReadDigits(text, kSeparators, out.digits)) return error;

  const std::string_view main = TrimSpaces(value.substr(0, mark));
  if (main.size() >= 2 && main.find_first_not_of(kDecimal) == main.size() - 2 &&
      main[main.size() - 2] == '.') {
    return BadCharacter(value, main.size() - 2 + OffsetIn(value, main), kDecimalPoint);
  }
  out.end = std::ranges::count_if(main, [](char c) { return c >= '0' && c <= '9'; });
  const size_t extension = out.Extension().size();
  if (mark != kNone && (extension == 0 || extension > kMaxExtensionDigits)) {
    return ValueError{Reason::kWrongLength, "an extension has 1 to 6 digits"};
  }
  return std::nullopt;
}

void ClassifyNorthAmerican(Number& number) {
  const size_t digits = number.National().size() - kLineDigits;
  number.heads = {Heads::kRegular, digits, kPowersOfTen[digits - 1]};
  const uint32_t head = number.Head();
  const bool is_regular = IsCode(head % 1000) && (digits == 3 || IsCode(head / 1000));
  if (!is_regular) number.heads.kind = Heads::kIrregular;
  if (digits == 3) {
    number.label = is_regular ? "local" : "local-irregular";
  } else {
    number.label = is_regular ? "" : "irregular";
  }
}

MaybeError Parse(std::string_view value, Number& out) {
  if (MaybeError error = ReadNumberAndExtension(value, out)) return error;
  const Digits& digits = out.digits;
  const auto wrong_length = [] {
    return ValueError{Reason::kWrongLength,
                      "a phone number has at most 15 digits, and at least 4 after its country "
                      "code and leading zeros"};
  };
  if (out.end < kMinNationalDigits) return wrong_length();
  const bool has_exit_code = !out.has_plus && digits[0] == 0 && digits[1] == 0;
  if (has_exit_code) out.begin = 2;
  if (out.National().size() > kMaxDigits) return wrong_length();

  if (out.has_plus || has_exit_code || (out.end == 11 && digits[0] == 1)) {
    if (digits[out.begin] == 0) {
      return ValueError{Reason::kMalformedValue,
                        "no country code starts with 0; a leading 00 is read as +"};
    }
    const size_t length = CountryCodeLength(digits[out.begin], digits[out.begin + 1]);
    if (out.National().size() < length) return wrong_length();
    out.label = "+";
    AppendDigits(out.National().first(length), out.label);
    out.begin += length;
  } else {
    out.label = digits[0] == 0 ? "0" : "national";
  }
  const size_t length_with_zeros = out.National().size();
  while (out.begin < out.end && digits[out.begin] == 0) ++out.begin;
  const size_t length = out.National().size();
  if (length < kMinNationalDigits) return wrong_length();

  const bool is_bare = out.begin == 0;
  if ((is_bare && (length == 7 || length == 10)) ||
      (out.label == "+1" && length == 10 && length_with_zeros == 10)) {
    ClassifyNorthAmerican(out);
  } else if (is_bare && length == 11) {
    out.heads.lowest = 2;  // A 1 would be read as the country code.
  }
  return std::nullopt;
}

class PhoneFormat final : public Format {
 public:
  explicit PhoneFormat(KeptEnds ends) : ends_(ends) {}

  std::string_view name() const override { return "phone"; }
  std::vector<std::string> Settings() const override { return ends_.Settings().Sorted(); }
  TokenTraits Traits() const override { return {.keeps_json_number = true}; }

  FormatDescription Describe() const override {
    return {
        "The length, the separators, the plus sign, the country code, leading zeros, and "
        "whether a North American number is valid stay in the clear." +
            ends_.Sentence(kUnits),
        "the valid North American numbers, or else others of the same prefix and length",
        "+1 202-555-0123"};
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    Number number;
    if (MaybeError error = Parse(value, number)) return error;
    if (MaybeError error = ends_.Check(number.National().size(), kUnits)) return error;
    ReadPlaces(PlacesOf(number), out.rank, out.domain.n);
    if (out.domain.n == 1) return OnlyCandidate();
    std::string& kept = out.domain.kept;
    kept = number.label;
    if (ends_.any()) {
      kept += ':';
      AppendDigits(number.National().first(ends_.first), kept);
      kept += ':';
      AppendDigits(number.National().last(ends_.last), kept);
    }
    if (!number.Extension().empty()) absl::StrAppend(&kept, "x", number.Extension().size());
    out.domain.is_shared = kept.empty();
    return std::nullopt;
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    Number number;
    Parse(value, number);
    Places places = PlacesOf(number);
    WritePlaces(ranked.rank, places);

    const Place* place = places.data();
    const auto [low, high] = HeadRange(number);
    const uint32_t index = number.heads.Below(low) + place->digit;
    const auto heads = std::views::iota(low, high);
    const uint32_t head = *std::ranges::partition_point(
        heads, [&](uint32_t candidate) { return number.heads.Below(candidate + 1) <= index; });
    WriteNumber(head, number.National().first(number.heads.digits));
    for (const std::span<uint8_t> part : {FreeDigits(number), number.Extension()}) {
      for (uint8_t& digit : part) digit = (++place)->digit;
    }
    return ReplaceDigits(value, number.digits);
  }

  absl::StatusOr<Domain> NamedDomain(std::string_view name) const override {
    if (ends_.any()) return Format::NamedDomain(name);
    if (name != "nanp") return absl::InvalidArgumentError("the one domain of this format is nanp");
    return Domain{"", uint64_t{kCodes} * kCodes * kPowersOfTen[kLineDigits], true};
  }

 private:
  // The heads that start with the kept digits are in [first, second).
  std::pair<uint32_t, uint32_t> HeadRange(Number& number) const {
    const size_t digits = number.heads.digits;
    const uint32_t width = kPowersOfTen[digits - std::min(digits, ends_.first)];
    const uint32_t low = number.Head() / width * width;
    return {low, low + width};
  }

  // The hidden digits after the head. keep_last never reaches the head.
  std::span<uint8_t> FreeDigits(Number& number) const {
    return KeptEnds{std::max(ends_.first, number.heads.digits), ends_.last}.Hidden(
        number.National());
  }

  Places PlacesOf(Number& number) const {
    const auto [low, high] = HeadRange(number);
    const uint32_t skipped = number.heads.Below(low);
    Places places = {
        {number.heads.Below(number.Head()) - skipped, number.heads.Below(high) - skipped}};
    for (const std::span<uint8_t> part : {FreeDigits(number), number.Extension()}) {
      for (const uint8_t digit : part) places.push_back({digit, 10});
    }
    return places;
  }

  KeptEnds ends_;
};

}  // namespace

FormatOrError MakePhoneFormat(const FormatOptions& options) {
  if (options.keep_first > kMaxHeadDigits) return BadSetting("keep_first", "must be at most 6");
  if (options.keep_last > kLineDigits) return BadSetting("keep_last", "must be at most 4");
  RIFFLE_ASSIGN_OR_RETURN(const KeptEnds ends, KeptEnds::From(options, 9));
  return std::make_unique<PhoneFormat>(ends);
}

}  // namespace riffle
