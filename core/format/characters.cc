#include "core/format/characters.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/format/format.h"
#include "core/format/settings.h"

namespace riffle {
namespace {

bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }
bool IsControl(char32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

}  // namespace

Character CharacterAt(std::string_view text, size_t offset) {
  constexpr Character kInvalid{kNotUtf8, 1};
  const auto lead = static_cast<uint8_t>(text[offset]);
  if (lead < 0x80) return {lead, 1};
  const size_t bytes = std::countl_one(lead);
  if (bytes < 2 || bytes > 4 || bytes > text.size() - offset) return kInvalid;
  char32_t code = lead & (0x7F >> bytes);
  for (const char byte : text.substr(offset + 1, bytes - 1)) {
    if (!IsContinuation(byte)) return kInvalid;
    code = code << 6 | (byte & 0x3F);
  }
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (Utf8Bytes(code) != bytes || is_surrogate || code >= kNotUtf8) return kInvalid;
  return {code, bytes};
}

size_t Utf8Bytes(char32_t code) {
  if (code < 0x80) return 1;
  if (code < 0x800) return 2;
  return code < 0x10000 ? 3 : 4;
}

void AppendUtf8(char32_t code, std::string& out) {
  constexpr uint8_t kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  size_t rest = Utf8Bytes(code) - 1;
  out += static_cast<char>(kLeads[rest] | code >> (6 * rest));
  while (rest-- > 0) out += static_cast<char>(0x80 | (code >> (6 * rest) & 0x3F));
}

std::string ToUtf8(std::u32string_view codes) {
  std::string text;
  for (const char32_t code : codes) AppendUtf8(code, text);
  return text;
}

bool IsWindows1252(char32_t code) {
  constexpr std::u32string_view kBeyondLatin1 = U"€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ";
  return code < 0x80 || (code >= 0xA0 && code <= 0xFF) ||
         std::ranges::count(kBeyondLatin1, code) > 0;
}

bool IsPunctuation(char32_t code) { return code < 0x80 && !absl::ascii_isalnum(code); }

absl::StatusOr<std::u32string> DecodeSetting(std::string_view name, std::string_view text,
                                             std::u32string_view allowed) {
  std::u32string codes;
  for (size_t offset = 0; offset < text.size();) {
    const auto [code, bytes] = CharacterAt(text, offset);
    if (code == kNotUtf8 || (IsControl(code) && std::ranges::count(allowed, code) == 0)) {
      return BadSetting(name, BadCharacter(text, offset, "is a control character").message);
    }
    codes += code;
    offset += bytes;
  }
  return codes;
}

std::u32string SortedSet(std::u32string codes) {
  std::ranges::sort(codes);
  codes.erase(std::unique(codes.begin(), codes.end()), codes.end());
  return codes;
}

ValueError BadCharacter(std::string_view value, size_t offset, std::string_view problem,
                        Reason reason) {
  const size_t position =
      offset + 1 - std::ranges::count_if(value.substr(0, offset), IsContinuation);
  if (CharacterAt(value, offset).code == kNotUtf8) {
    reason = Reason::kInvalidUtf8;
    problem = "is not valid UTF-8";
  }
  return {reason, absl::StrCat("character ", position, " ", problem), position};
}

MaybeError CheckUtf8(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    const auto [code, bytes] = CharacterAt(text, offset);
    if (code == kNotUtf8) return BadCharacter(text, offset, "");
    offset += bytes;
  }
  return std::nullopt;
}

std::string Compact(std::string_view text) {
  std::string compact;
  for (const char character : text) {
    if (absl::ascii_isalnum(character)) compact += absl::ascii_toupper(character);
  }
  return compact;
}

std::string_view TrimSpaces(std::string_view value) {
  while (value.starts_with(' ')) value.remove_prefix(1);
  while (value.ends_with(' ')) value.remove_suffix(1);
  return value;
}

std::string ReplaceCore(std::string_view value, std::string_view core) {
  const std::string_view old = TrimSpaces(value);
  const size_t start = OffsetIn(value, old);
  return absl::StrCat(value.substr(0, start), core, value.substr(start + old.size()));
}

MaybeError CheckCore(std::string_view value, std::string_view allowed, std::string_view problem) {
  const std::string_view core = TrimSpaces(value);
  const size_t bad = core.find_first_not_of(allowed);
  if (bad == std::string_view::npos) return std::nullopt;
  return BadCharacter(value, OffsetIn(value, core) + bad, problem);
}

MaybeError CheckRoom(size_t longest) {
  if (longest <= Format::kMaxValueBytes) return std::nullopt;
  return ValueError{Reason::kTooLong, absl::StrCat("the result could be longer than ",
                                                   Format::kMaxValueBytes, " bytes")};
}

MaybeError CheckRoom(std::string_view value, size_t longest_core) {
  return CheckRoom(value.size() - TrimSpaces(value).size() + longest_core);
}

}  // namespace riffle
