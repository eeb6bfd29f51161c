#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/format/registry.h"
#include "core/token/tokenizer.h"
#include "tools/fuzz/targets.h"

namespace riffle::fuzz {
namespace {

// With no slack after it, so that AddressSanitizer sees a read past its end.
MaybeError SplitAlone(const Ranking& format, Direction direction, std::string_view value,
                      Ranked& out) {
  const std::vector<char> copy(value.begin(), value.end());
  return format.Split(direction, {copy.data(), copy.size()}, out);
}

// Files rely on these to refuse a profile before their first row.
void CheckTraits(const TokenTraits& traits, std::string_view value, std::string_view result) {
  for (const char c : result) {
    if (!absl::ascii_isascii(c) || absl::ascii_isalnum(c)) continue;
    CHECK(absl::StrContains(value, c) || absl::StrContains(traits.new_punctuation, c)) << result;
  }
  const auto is_formula = [](std::string_view text) { return absl::StrContains("=+-@", text[0]); };
  int64_t number = 0;
  if (absl::SimpleAtoi(result, &number) && number < 0) return;  // A spreadsheet reads a number.
  CHECK(!is_formula(result) || is_formula(value) || traits.may_start_formula) << result;
}

// Whichever candidate a permutation picks, the way back must give `value`.
void CheckRoundTrips(const Ranking& format, const TokenTraits& traits, Direction there,
                     std::string_view value, const Ranked& ranked) {
  const Direction back = there == Direction::kForward ? Direction::kInverse : Direction::kForward;
  const Natural& n = ranked.domain.n;
  CHECK(ranked.rank < n);
  const Natural scattered = (ranked.rank + 1) * std::hash<std::string_view>()(value) % n;
  CHECK(!format.Skips(value, ranked));
  for (const Natural& rank : {Natural(0), n - 1, scattered}) {
    if (format.Skips(value, {ranked.domain, rank})) continue;
    const std::string result = format.Join(there, value, {ranked.domain, rank});
    CHECK(!result.empty() && result.size() <= Format::kMaxValueBytes) << result;
    CheckTraits(traits, value, result);
    Ranked again;
    const MaybeError error = SplitAlone(format, back, result, again);
    CHECK(!error.has_value()) << result << ": " << error->message;
    CHECK_EQ(again.domain.kept, ranked.domain.kept) << result;
    CHECK(again.domain.n == n && again.domain.is_shared == ranked.domain.is_shared) << result;
    CHECK(again.rank == rank) << result;
    CHECK_EQ(format.Join(back, result, ranked), value) << result;
  }
}

// Returns whether the format accepts `value`.
bool CheckValue(const Format& format, Direction direction, std::string_view value) {
  if (value.empty() || value.size() > Format::kMaxValueBytes) return false;
  Ranked ranked;
  if (const MaybeError error = SplitAlone(format, direction, value, ranked)) {
    CHECK(!error->message.empty());
    CHECK_LE(error->position, value.size()) << error->message;
    return false;
  }
  if (format.SealedPad() > 0) return true;
  if (direction == Direction::kForward) format.Mask(value);
  CheckRoundTrips(format, format.Traits(), direction, value, ranked);
  for (const Ranking* step : format.LaterSteps()) {
    Ranked part;
    if (SplitAlone(*step, direction, value, part).has_value() || part.domain.n == 1) continue;
    CheckRoundTrips(*step, format.Traits(), direction, value, part);
  }
  return true;
}

// Detokenize refuses a result that is not its own normal form, so such a value would be lost.
void CheckNormalForm(const Format& format, std::string_view value) {
  std::string normal;
  if (value.empty() || value.size() > Format::kMaxValueBytes || format.Normalize(value, normal) ||
      !CheckValue(format, Direction::kForward, normal)) {
    return;
  }
  std::string again;
  CHECK(!format.Normalize(normal, again).has_value()) << normal;
  CHECK_EQ(again, normal);
}

void CheckFormat(std::string_view name, const FormatOptions& options, std::string_view value) {
  const FormatOrError format = MakeFormat(name, options);
  if (!format.ok()) {
    CHECK(absl::IsInvalidArgument(format.status())) << format.status();
    return;
  }
  // Few mutated values match a mutated pattern, but its own example must.
  const std::string example = (*format)->Describe().example;
  CHECK(CheckValue(**format, Direction::kForward, example)) << example;
  CheckValue(**format, Direction::kForward, value);
  CheckValue(**format, Direction::kInverse, value);
  if ((*format)->Normalizes()) CheckNormalForm(**format, value);
  (*format)->NamedDomain(value).IgnoreError();
}

template <typename T>
void Set(std::string_view text, std::optional<T>& setting) {
  if constexpr (std::is_same_v<T, std::string>) {
    setting = text;
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    setting = {std::string(text)};
  } else if constexpr (std::is_same_v<T, bool>) {
    setting = text == "1";
  } else if (T number; absl::SimpleAtoi(text, &number)) {
    setting = number;
  }
}

}  // namespace

void FuzzFormats(std::string_view input) {
  std::string_view line = TakeUntil('\n', input);
  const std::string_view format = TakeUntil('\t', line);
  if (format == "regex") return;  // It would take most of the time, and has its own target.
  FormatOptions options;
  while (!line.empty()) {
    std::string_view text = TakeUntil('\t', line);
    const std::string_view given = TakeUntil('=', text);
    ForEachSetting(options, [&](std::string_view name, auto& setting) {
      if (name == given) Set(text, setting);
    });
  }
  CheckFormat(format, options, input);
}

void FuzzSealed(std::string_view input) {
  static const Profile* const profile = [] {
    static Keyring keyring;
    CHECK_OK(keyring.Add(kDefaultKeyName, kDefaultKeyVersion, Secret(Keyring::kSecretBytes)));
    return new Profile(
        Profile::Create({"sealed", MakeFormat("sealed", {}).value()}, keyring).value());
  }();
  const auto apply = [](Direction direction, std::string_view text) {
    Tokenizer tokenizer(direction, {{profile, profile->versions()[0].key, text, ""}}, nullptr);
    Allowance allowance;
    CHECK_OK(tokenizer.Run(allowance));
    return tokenizer.outputs()[0].value;
  };
  const std::string token = apply(Direction::kForward, input);
  CHECK(token.empty() || apply(Direction::kInverse, token) == input);
  const std::string value = apply(Direction::kInverse, input);
  CHECK(value.empty() || apply(Direction::kForward, value) == input);
}

void FuzzRegex(std::string_view input) {
  const FormatOptions options = {.pattern = std::string(TakeUntil('\n', input))};
  CheckFormat("regex", options, input);
}

void FuzzDatePattern(std::string_view input) {
  // Few enough years for a pattern with YY.
  const FormatOptions options = {.pattern = std::string(TakeUntil('\n', input)),
                                 .min_date = "1930-01-01",
                                 .max_date = "2029-12-31"};
  CheckFormat("date", options, input);
}

}  // namespace riffle::fuzz
