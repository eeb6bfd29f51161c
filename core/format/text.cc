// Names and other short text. Each letter stays in its class and its case.

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "core/format/characters.h"
#include "core/format/factories.h"
#include "core/format/letters.h"
#include "core/format/nfc.h"

namespace riffle {
namespace {

constexpr std::string_view kUnits = "letters and digits";

// In ascending order. After ASCII: no-break space, degree sign, acute accent, middle
// dot, ʻokina, modifier apostrophe, Hebrew hyphen and quotes, Arabic comma and tatweel,
// the two joiners, the two direction marks, hyphens and dashes, curly quotes,
// ideographic space and katakana middle dot.
constexpr std::u32string_view kUsualSeparators =
    U" \"#&'(),-./:;\u00A0\u00B0\u00B4\u00B7\u02BB\u02BC\u05BE\u05F3\u05F4\u060C\u0640\u200C\u200D"
    U"\u200E\u200F\u2010\u2011\u2013\u2014\u2018\u2019\u201C\u201D\u3000\u30FB";

// Whether the separators between two letters are an apostrophe, a joiner or a tatweel.
bool IsInsideWord(std::string_view gap) {
  constexpr std::u32string_view kInside =
      U"'\u00B4\u00B7\u02BB\u02BC\u05F3\u0640\u200C\u200D\u2019";
  for (size_t offset = 0; offset < gap.size();) {
    const auto [code, bytes] = CharacterAt(gap, offset);
    if (std::ranges::count(kInside, code) == 0) return false;
    offset += bytes;
  }
  return true;
}

class TextFormat final : public Format {
 public:
  TextFormat(KeptEnds ends, std::u32string separators)
      : ends_(ends), separators_(std::move(separators)) {}

  std::string_view name() const override { return "text"; }
  bool TakesAnyLength() const override { return true; }

  std::vector<std::string> Settings() const override {
    return ends_.Settings()
        .Add("separators", ToUtf8(separators_), ToUtf8(kUsualSeparators))
        .Sorted();
  }

  FormatDescription Describe() const override {
    return {
        "The length, the separators, and each letter's case and class (such as digit, plain "
        "Latin, accented Latin or Greek) stay in the clear." +
            ends_.Sentence(kUnits),
        "the strings with the same class at each position", ends_.Lengthen("Example", 4),
        "Unicode NFC"};
  }

  MaybeError Normalize(std::string_view value, std::string& out) const override {
    return ToNfc(value, out);
  }

  // Shows each word's initial, from the left, but no more than half of the letters.
  std::optional<std::string> Mask(std::string_view value) const override {
    Letters letters;
    ReadLetters(value, TrimSpaces(value), separators_, letters);
    Letters hidden;
    size_t left_to_show = letters.size() / 2;
    size_t end_of_last = 0;
    for (const Letter& letter : letters) {
      const std::string_view gap = value.substr(end_of_last, letter.offset - end_of_last);
      const bool is_initial = end_of_last == 0 || (!gap.empty() && !IsInsideWord(gap));
      if (is_initial && left_to_show > 0) {
        --left_to_show;
      } else {
        hidden.push_back(letter);
      }
      end_of_last = letter.offset + CharacterAt(value, letter.offset).bytes;
    }
    return MaskLetters(value, hidden);
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    Letters letters;
    if (MaybeError error = ReadLetters(value, TrimSpaces(value), separators_, letters)) {
      return error;
    }
    if (MaybeError error = ends_.Check(letters.size(), kUnits)) return error;
    AppendKept(letters, ends_, out.domain.kept);
    RankLetters(ends_.Hidden(std::span(letters)), out);
    return std::nullopt;
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    Letters letters;
    ReadLetters(value, TrimSpaces(value), separators_, letters);
    return ReplaceLetters(value, ends_.Hidden(std::span(letters)), ranked.rank);
  }

 private:
  KeptEnds ends_;
  std::u32string separators_;
};

}  // namespace

FormatOrError MakeTextFormat(const FormatOptions& options) {
  RIFFLE_ASSIGN_OR_RETURN(const KeptEnds ends, KeptEnds::From(options));
  RIFFLE_ASSIGN_OR_RETURN(
      const std::u32string separators,
      DecodeSetting("separators", options.separators.value_or(ToUtf8(kUsualSeparators)),
                    U"\t\n\r"));
  for (size_t i = 0; i < separators.size(); ++i) {
    const std::optional<Letter> letter = FindLetter(separators[i]);
    if (letter.has_value() && !letter->is_of_script_class()) {
      return BadSetting("separators", absl::StrCat("character ", i + 1, " is a letter or a digit"));
    }
  }
  return std::make_unique<TextFormat>(ends, SortedSet(separators));
}

}  // namespace riffle
