#ifndef RIFFLE_CORE_FORMAT_LETTERS_H_
#define RIFFLE_CORE_FORMAT_LETTERS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "core/format/format.h"
#include "core/format/kept_ends.h"
#include "core/math/mixed_radix.h"

// Strings in which each *letter*, which may be a digit or a mark too, is replaced
// by one of its own class, in its own case and of as many bytes.

namespace riffle {

struct LetterRun;

struct Letter {
  // Whether its class is one of unicode_table.h, whose characters may be separators instead.
  bool is_of_script_class() const { return label >= 0x80; }

  char32_t label;         // Its class.
  const LetterRun* runs;  // The first run of that class.
  bool is_upper;
  Place place;    // Its index in the class, and the size of the class.
  size_t offset;  // Where it starts in its value.
};

using Letters = absl::InlinedVector<Letter, 32>;

// FindLetter returns nothing if `code` is in no class.
std::optional<Letter> FindLetter(char32_t code);

// ReadLetters appends the letters of `part`, a view into `value`, to `out`. Any other
// character must be one of `separators`. A class that holds a separator is refused,
// since a token's letter could come out as that separator.
MaybeError ReadLetters(std::string_view value, std::string_view part,
                       std::u32string_view separators, Letters& out);

// AppendLowercase appends `text`, which is valid UTF-8, with its letters in lower case.
void AppendLowercase(std::string_view text, std::string& out);

// AppendKept appends the labels of the letters that `ends` hides and then, if it
// keeps any, ":first:last" in lower case.
void AppendKept(std::span<const Letter> letters, KeptEnds ends, std::string& out);

// MaskLetters returns `value` with one "*" for each of its `hidden` letters, which are in order.
std::string MaskLetters(std::string_view value, std::span<const Letter> hidden);

// RankLetters sets the rank and N of `out`.
void RankLetters(std::span<const Letter> hidden, Ranked& out);

// ReplaceLetters returns `value` with its `hidden` letters replaced by those at `rank`.
std::string ReplaceLetters(std::string_view value, std::span<const Letter> hidden,
                           const Natural& rank);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_LETTERS_H_
