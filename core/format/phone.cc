// A phone number: a prefix that stays (+, 00, a country code, zeros), a national
// number and perhaps an extension. The start of the national number, its *head*,
// decides how the number is read, so it stays in its class. Other digits are free.

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/format/digit_string.h"
#include "core/format/factories.h"
#include "core/format/kept_ends.h"
#include "core/format/phone_text.h"
#include "core/math/mixed_radix.h"

namespace riffle {
namespace {

constexpr std::string_view kUnits = "digits of the national number";
constexpr size_t kMaxDigits = 15;  // E.164's limit.
constexpr size_t kMinNationalDigits = 4;
constexpr size_t kServiceDigits = 3;  // As in 911, with nothing before it.
constexpr size_t kLineDigits = 4;
constexpr size_t kMaxHeadDigits = 6;
constexpr uint32_t kPowersOfTen[] = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000};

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

struct Number : PhoneText {
  std::span<uint8_t> National() { return std::span(digits).subspan(begin, end - begin); }
  uint32_t Head() { return ReadNumber(National().first(heads.digits)); }

  size_t begin = 0;
  std::string label;
  Heads heads;
};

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
  if (MaybeError error = out.Read(value)) return error;
  const Digits& digits = out.digits;
  const auto wrong_length = [] {
    return ValueError{Reason::kWrongLength,
                      "a phone number has at most 15 digits, and at least 4 after its country "
                      "code and leading zeros, or 3 if it has neither"};
  };
  if (out.end < kServiceDigits) return wrong_length();
  const bool has_exit_code = out.HasExitCode();
  if (has_exit_code) out.begin = 2;
  if (out.National().size() > kMaxDigits) return wrong_length();

  if (out.has_plus || has_exit_code || (out.end == 11 && digits[0] == 1)) {
    if (digits[out.begin] == 0) {
      return ValueError{Reason::kMalformedValue, "no country code starts with 0"};
    }
    if (out.National().size() < kMinNationalDigits) return wrong_length();
    const size_t length = CountryCodeLength(digits[out.begin], digits[out.begin + 1]);
    out.label = "+";
    AppendDigits(out.National().first(length), out.label);
    out.begin += length;
  } else {
    out.label = digits[0] == 0 ? "0" : "national";
  }
  const size_t length_with_zeros = out.National().size();
  while (out.begin < out.end && digits[out.begin] == 0) ++out.begin;
  const size_t length = out.National().size();
  const bool is_bare = out.begin == 0;
  if (length < kMinNationalDigits && !is_bare) return wrong_length();

  if ((is_bare && (length == 7 || length == 10)) ||
      (out.label == "+1" && length == 10 && length_with_zeros == 10)) {
    ClassifyNorthAmerican(out);
  } else if (is_bare && length == 11) {
    out.heads.lowest = 2;  // A 1 would be read as the country code.
  }
  return std::nullopt;
}

// With normalize, an extension is hidden after its number, and so leaves that number's token be.
class ExtensionStep final : public Ranking {
 public:
  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    PhoneText text;
    if (MaybeError error = text.Read(value)) return error;
    out = {{"extension:", PowerOfTen(text.Extension().size())}, ReadNumber(text.Extension())};
    AppendDigits(std::span(text.digits).first(text.end), out.domain.kept);
    return std::nullopt;
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    PhoneText text;
    text.Read(value);
    WriteNumber(ranked.rank.word(), text.Extension());
    return ReplaceDigits(value, text.digits);
  }
};

class PhoneFormat final : public Format {
 public:
  PhoneFormat(KeptEnds ends, bool normalizes, std::string region)
      : ends_(ends),
        normalizes_(normalizes),
        region_(std::move(region)),
        home_(FindDialingPlan(region_)) {}

  std::string_view name() const override { return "phone"; }

  std::vector<std::string> Settings() const override {
    return ends_.Settings().Add("region", region_).Sorted();
  }

  TokenTraits Traits() const override {
    return {.keeps_json_number = !normalizes_, .new_punctuation = normalizes_ ? "+" : ""};
  }

  std::vector<const Ranking*> LaterSteps() const override {
    if (!normalizes_) return {};
    return {&extension_step_};
  }

  FormatDescription Describe() const override {
    return {
        "The length, the separators, the plus sign, the country code, leading zeros, and "
        "whether a North American number is valid stay in the clear." +
            ends_.Sentence(kUnits),
        "the valid North American numbers, or else others of the same prefix and length",
        "+1 202-555-0123",
        home_ != nullptr ? "E.164, as in +12025550123, then x and any extension"
                         : "its digits and any plus sign, then x and any extension"};
  }

  MaybeError Normalize(std::string_view value, std::string& out) const override {
    return NormalizePhone(value, home_, out);
  }

  std::optional<std::string> Mask(std::string_view value) const override {
    Number number;
    Parse(value, number);
    // A local number has seven digits, and is known by its last four too.
    const size_t shown = LastFour(number.National().size() - ends_.first + 1);
    std::string masked = MaskDigits(value, number.end - shown, number.end);
    // What comes before the national number shows in the token.
    const std::string prefix = MaskDigits(value, 0, number.begin);
    const size_t prefix_size = prefix.find('*');
    return masked.replace(0, prefix_size, prefix, 0, prefix_size);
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
    if (!Extension(number).empty()) absl::StrAppend(&kept, "x", number.Extension().size());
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
    for (const std::span<uint8_t> part : {FreeDigits(number), Extension(number)}) {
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

  // The digits of the extension that are ranked with the number.
  std::span<uint8_t> Extension(Number& number) const {
    return normalizes_ ? std::span<uint8_t>() : number.Extension();
  }

  Places PlacesOf(Number& number) const {
    const auto [low, high] = HeadRange(number);
    const uint32_t skipped = number.heads.Below(low);
    Places places = {
        {number.heads.Below(number.Head()) - skipped, number.heads.Below(high) - skipped}};
    for (const std::span<uint8_t> part : {FreeDigits(number), Extension(number)}) {
      for (const uint8_t digit : part) places.push_back({digit, 10});
    }
    return places;
  }

  KeptEnds ends_;
  bool normalizes_;
  std::string region_;
  const DialingPlan* home_;  // Null if there is no region.
  ExtensionStep extension_step_;
};

}  // namespace

FormatOrError MakePhoneFormat(const FormatOptions& options) {
  if (options.keep_first > kMaxHeadDigits) return BadSetting("keep_first", "must be at most 6");
  if (options.keep_last > kLineDigits) return BadSetting("keep_last", "must be at most 4");
  RIFFLE_ASSIGN_OR_RETURN(const KeptEnds ends, KeptEnds::From(options, 9));
  const bool normalizes = options.normalize.value_or(false);
  if (options.region.has_value()) {
    if (!normalizes) return BadSetting("region", "needs normalize: true");
    if (FindDialingPlan(*options.region) == nullptr) {
      return BadSetting("region", "must be an ISO 3166-1 code in capitals, such as US or GB");
    }
  }
  return std::make_unique<PhoneFormat>(ends, normalizes, options.region.value_or(""));
}

}  // namespace riffle
