#include "core/format/letters.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/format/characters.h"
#include "core/format/letter_table.h"
#include "core/format/unicode_table.h"

namespace riffle {
namespace {

constexpr uint32_t SizeOf(const LetterRun& run) { return (run.last - run.first) / run.step + 1; }

bool Holds(const LetterRun& run, char32_t code) {
  return code >= run.first && code <= run.last && (code - run.first) % run.step == 0;
}

struct Class {
  std::optional<Letter> Find(char32_t code) const {
    if (code < lowest || code > highest) return std::nullopt;
    uint32_t before = 0;
    for (const LetterRun& run : runs) {
      for (const char32_t lower : {code, static_cast<char32_t>(code - run.to_upper)}) {
        if (!Holds(run, lower)) continue;
        const uint32_t index = before + (lower - run.first) / run.step;
        return Letter{run.label, runs.data(), lower != code, {index, size}};
      }
      before += SizeOf(run);
    }
    return std::nullopt;
  }

  std::span<const LetterRun> runs;
  uint32_t size = 0;
  // Capitals count too.
  char32_t lowest = kNotUtf8;
  char32_t highest = 0;
};

std::vector<Class> MakeClasses() {
  std::vector<Class> classes;
  for (const auto table :
       std::initializer_list<std::span<const LetterRun>>{kLetterRuns, kScriptRuns}) {
    for (const LetterRun& run : table) {
      if (classes.empty() || classes.back().runs[0].label != run.label) {
        classes.push_back({std::span(&run, 0)});
      }
      Class& last = classes.back();
      last.runs = {last.runs.data(), last.runs.size() + 1};
      last.size += SizeOf(run);
      last.lowest = std::min<char32_t>({last.lowest, run.first, run.first + run.to_upper});
      last.highest = std::max<char32_t>({last.highest, run.last, run.last + run.to_upper});
    }
  }
  return classes;
}

std::span<const Class> Classes() {
  static const auto* const classes = new std::vector<Class>(MakeClasses());
  return *classes;
}

// Returns the letter at `index` in the class of `like`.
char32_t CodeOf(const Letter& like, uint32_t index, bool is_upper) {
  const LetterRun* run = like.runs;
  for (; index >= SizeOf(*run); ++run) index -= SizeOf(*run);
  return run->first + index * run->step + (is_upper ? run->to_upper : 0);
}

char32_t Lowercase(const Letter& letter) { return CodeOf(letter, letter.place.digit, false); }

bool ClassHoldsAny(const Letter& letter, std::u32string_view codes) {
  const Class& found = *std::ranges::find(Classes(), letter.runs,
                                          [](const Class& each) { return each.runs.data(); });
  return std::ranges::any_of(codes, [&](char32_t code) { return found.Find(code).has_value(); });
}

Places PlacesOf(std::span<const Letter> letters) {
  Places places;
  for (const Letter& letter : letters) places.push_back(letter.place);
  return places;
}

}  // namespace

std::optional<Letter> FindLetter(char32_t code) {
  // Only the first two classes hold ASCII.
  for (const Class& each : code < 0x80 ? Classes().first(2) : Classes()) {
    if (std::optional<Letter> letter = each.Find(code)) return letter;
  }
  return std::nullopt;
}

MaybeError ReadLetters(std::string_view value, std::string_view part,
                       std::u32string_view separators, Letters& out) {
  const size_t start = OffsetIn(value, part);
  for (size_t offset = start; offset < start + part.size();) {
    const auto [code, bytes] = CharacterAt(value, offset);
    std::optional<Letter> letter = FindLetter(code);
    if (letter.has_value() &&
        !(letter->is_of_script_class() && ClassHoldsAny(*letter, separators))) {
      letter->offset = offset;
      out.push_back(*letter);
    } else if (std::ranges::count(separators, code) == 0) {
      return BadCharacter(
          value, offset,
          letter.has_value() ? "is of a class of letters that holds one of the profile's separators"
                             : "is not a letter, a digit or one of the profile's separators");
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
  for (const Letter& letter : ends.Hidden(letters)) {
    if (letter.is_of_script_class()) {
      absl::StrAppendFormat(&out, "[%04X]", uint32_t{letter.label});
    } else {
      out += static_cast<char>(letter.label);
    }
  }
  if (!ends.any()) return;
  for (const std::span<const Letter> end : {letters.first(ends.first), letters.last(ends.last)}) {
    out += ':';
    for (const Letter& letter : end) AppendUtf8(Lowercase(letter), out);
  }
}

std::string MaskLetters(std::string_view value, std::span<const Letter> hidden) {
  std::string masked;
  size_t done = 0;
  for (const Letter& letter : hidden) {
    absl::StrAppend(&masked, value.substr(done, letter.offset - done), "*");
    done = letter.offset + CharacterAt(value, letter.offset).bytes;
  }
  return absl::StrCat(masked, value.substr(done));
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
    AppendUtf8(CodeOf(hidden[i], places[i].digit, hidden[i].is_upper), text);
  }
  text += value.substr(text.size());
  return text;
}

}  // namespace riffle
