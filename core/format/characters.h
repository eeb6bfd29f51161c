#ifndef RIFFLE_CORE_FORMAT_CHARACTERS_H_
#define RIFFLE_CORE_FORMAT_CHARACTERS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/format/value_error.h"

// UTF-8, outer spaces, and errors that point at a character. Variable time.

namespace riffle {

// What a spreadsheet takes for the start of a formula.
inline constexpr std::u32string_view kFormulaStarts = U"+-=@";

struct Character {
  char32_t code;
  size_t bytes;
};

// Stands for a byte that starts no valid UTF-8. It is in no alphabet.
inline constexpr char32_t kNotUtf8 = 0x110000;

// CharacterAt decodes the character at `offset`, which must be inside `text`.
Character CharacterAt(std::string_view text, size_t offset);
size_t Utf8Bytes(char32_t code);
void AppendUtf8(char32_t code, std::string& out);
std::string ToUtf8(std::u32string_view codes);

bool IsWindows1252(char32_t code);
// Whether `code` is ASCII, and neither a letter nor a digit.
bool IsPunctuation(char32_t code);

// DecodeSetting refuses invalid UTF-8, and control characters other than `allowed`,
// naming the setting.
absl::StatusOr<std::u32string> DecodeSetting(std::string_view name, std::string_view text,
                                             std::u32string_view allowed = {});
// SortedSet returns each of `codes` once, in ascending order.
std::u32string SortedSet(std::u32string codes);

// BadCharacter returns the error "character 3 `problem`" for the character at byte
// `offset` of `value`, or the error for invalid UTF-8 if that is what is there.
ValueError BadCharacter(std::string_view value, size_t offset, std::string_view problem,
                        Reason reason = Reason::kInvalidCharacter);

// CheckUtf8 refuses text that is not valid UTF-8.
MaybeError CheckUtf8(std::string_view text);

// Compact returns the ASCII letters and digits of `text`, in upper case.
std::string Compact(std::string_view text);

// TrimSpaces returns the *core* of `value`: all but its outer spaces.
std::string_view TrimSpaces(std::string_view value);
// ReplaceCore returns `core` between the outer spaces of `value`.
std::string ReplaceCore(std::string_view value, std::string_view core);
// OffsetIn returns where `part`, a view into `value`, starts.
inline size_t OffsetIn(std::string_view value, std::string_view part) {
  return part.data() - value.data();
}

// CheckCore refuses a character in the core of `value` that is not in ASCII `allowed`.
MaybeError CheckCore(std::string_view value, std::string_view allowed, std::string_view problem);

// CheckRoom is for formats whose tokens can be longer than their values. It refuses
// a value unless `longest`, the most bytes that any of its candidates can take,
// is within Format::kMaxValueBytes. Otherwise a token might have no way back.
MaybeError CheckRoom(size_t longest);
// The same, for candidates between the outer spaces of `value`.
MaybeError CheckRoom(std::string_view value, size_t longest_core);

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_CHARACTERS_H_
