#include "core/format/letters.h"

#include <algorithm>
#include <array>

#include "core/format/characters.h"
#include "core/format/letter_table.h"

namespace riffle {
namespace {

constexpr uint32_t SizeOf(const LetterRun& run) { return (run.last - run.first) / run.step + 1; }

struct Class {
  uint32_t first_run = 0;
  uint32_t size = 0;
};

// By label.
constexpr std::array<Class, 128> kClasses = [] {
  std::array<Class, 128> classes{};
  for (uint32_t i = std::size(kLetterRuns); i-- > 0;) {
    Class& entry = classes[kLetterRuns[i].label];
    entry = {i, entry.size + SizeOf(kLetterRuns[i])};
  }
  return classes;
}();

bool Holds(const LetterRun& run, char32_t code) {
  return code >= run.first && code <= run.last && (code - run.first) % run.step == 0;
}

char32_t CodeOf(char label, uint32_t index, bool is_upper) {
  const LetterRun* run = &kLetterRuns[kClasses[label].first_run];
  for (; index >= SizeOf(*run); ++run) index -= SizeOf(*run);
  return run->first + index * run->step + (is_upper ? run->to_upper : 0);
}

char32_t Lowercase(const Letter& letter) { return CodeOf(letter.label, letter.place.digit, false); }

Places PlacesOf(std::span<const Letter> letters) {
  Places places;
  for (const Letter& letter : letters) places.push_back(letter.place);
  return places;
}

std::string_view ProblemWith(char32_t code) {
  const bool is_accent = (code >= 0x0300 && code <= 0x036F) || code == 0x3099 || code == 0x309A;
  const bool is_jamo = code >= 0x1100 && code <= 0x11FF;
  return is_accent || is_jamo ? "is part of a decomposed letter; normalize the text to NFC"
                              : "is not a letter, a digit or one of the profile's separators";
}

}  // namespace

std::optional<Letter> FindLetter(char32_t code) {
  char label = 0;
  uint32_t before = 0;  // The letters in earlier runs of this class.
  for (const LetterRun& run : kLetterRuns) {
    if (run.label != label) before = 0;
    label = run.label;
    for (const char32_t lower : {code, static_cast<char32_t>(code - run.to_upper)}) {
      if (!Holds(run, lower)) continue;
      const uint32_t index = before + (lower - run.first) / run.step;
      return Letter{label, lower != code, {index, kClasses[label].size}};
    }
    if (code < 0x80 && label == '0') break;  // The last run in ASCII.
    before += SizeOf(run);
  }
  return std::nullopt;
}

MaybeError ReadLetters(std::string_view value, std::string_view part,
                       std::u32string_view separators, Letters& out) {
  const size_t start = OffsetIn(value, part);
  for (size_t offset = start; offset < start + part.size();) {
    const auto [code, bytes] = CharacterAt(value, offset);
    if (std::optional<Letter> letter = FindLetter(code)) {
      letter->offset = offset;
      out.push_back(*letter);
    } else if (std::ranges::count(separators, code) == 0) {
      return BadCharacter(value, offset, ProblemWith(code));
    }
    offset += bytes;
  }
  return std::nullopt;
}

void AppendLowercase(std::string_view text, std::string& out) {
  for (size_t offset = 0; offset < text.size();) {
    const auto [code, bytes] = CharacterAt(text, offset);
    const std::optional<Letter> letter = FindLetter(code);
    AppendUtf8(letter.has_value() ? Lowercase(*letter) : code, out);
    offset += bytes;
  }
}

void AppendKept(std::span<const Letter> letters, KeptEnds ends, std::string& out) {
  for (const Letter& letter : ends.Hidden(letters)) out += letter.label;
  if (!ends.any()) return;
  for (const std::span<const Letter> end : {letters.first(ends.first), letters.last(ends.last)}) {
    out += ':';
    for (const Letter& letter : end) AppendUtf8(Lowercase(letter), out);
  }
}

void RankLetters(std::span<const Letter> hidden, Ranked& out) {
  ReadPlaces(PlacesOf(hidden), out.rank, out.domain.n);
}

std::string ReplaceLetters(std::string_view value, std::span<const Letter> hidden,
                           const Natural& rank) {
  Places places = PlacesOf(hidden);
  WritePlaces(rank, places);
  std::string text;
  text.reserve(value.size());
  // No letter changes its size, so offsets in `text` are those in `value`.
  for (size_t i = 0; i < hidden.size(); ++i) {
    text += value.substr(text.size(), hidden[i].offset - text.size());
    AppendUtf8(CodeOf(hidden[i].label, places[i].digit, hidden[i].is_upper), text);
  }
  text += value.substr(text.size());
  return text;
}

}  // namespace riffle
