#include "core/document/text.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace riffle::document {
namespace {

char32_t ToLower(char32_t c) {
  const bool is_latin = c >= U'À' && c <= U'Þ' && c != U'×';
  if (is_latin || (c >= U'Α' && c <= U'Ω') || (c >= U'А' && c <= U'Я')) return c + 0x20;
  return c >= U'Ѐ' && c <= U'Џ' ? c + 0x50 : c;
}

bool IsControl(char32_t c) {
  const bool reorders_text = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return c < 0x20 || (c >= 0x7F && c < 0xA0) || reorders_text;
}

}  // namespace

char32_t TakeCodePoint(std::string_view& text) {
  const uint8_t lead = text.front();
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const size_t more = std::countl_one(lead) - 1;
  if (more < 1 || more > 3 || more > text.size()) return kNotUtf8;
  char32_t c = lead & (0x3F >> more);
  for (const uint8_t byte : text.substr(0, more)) {
    if ((byte & 0xC0) != 0x80) return kNotUtf8;
    c = c << 6 | (byte & 0x3F);
  }
  static constexpr char32_t kSmallest[] = {0, 0x80, 0x800, 0x10000};
  if (c < kSmallest[more] || c > 0x10FFFF) return kNotUtf8;
  text.remove_prefix(more);
  return c;
}

void AppendUtf8(char32_t c, std::string& out) {
  static constexpr uint8_t kLead[] = {0, 0xC0, 0xE0, 0xF0};
  int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  out.push_back(kLead[more] | c >> (6 * more));
  while (more-- > 0) out.push_back(0x80 | (c >> (6 * more) & 0x3F));
}

size_t AsciiPrefix(std::string_view text) {
  size_t size = 0;
  for (uint64_t word; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, text.data() + size, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (size < text.size() && absl::ascii_isascii(text[size])) ++size;
  return size;
}

size_t FindLineBreak(std::string_view text, size_t from) {
  // In blocks, so that a file with only one of the two is not searched to its end.
  constexpr size_t kBlock = 256;
  for (; from < text.size(); from += kBlock) {
    const std::string_view block = text.substr(from, kBlock);
    const size_t line_feed = block.find('\n');
    const size_t carriage_return = block.substr(0, line_feed).find('\r');
    if (carriage_return != kNotFound) return from + carriage_return;
    if (line_feed != kNotFound) return from + line_feed;
  }
  return kNotFound;
}

void AppendLowercase(std::string_view text, std::string& out) {
  // Each letter's two cases are equally long, and ASCII is no part of another character.
  const size_t start = out.size();
  out += text;
  for (char& c : std::span(out).subspan(start)) c = absl::ascii_tolower(c);
  for (std::string_view rest = text.substr(AsciiPrefix(text)); !rest.empty();) {
    const size_t at = out.size() - rest.size();
    const char32_t c = TakeCodePoint(rest);
    if (ToLower(c) == c) continue;
    std::string lower;
    AppendUtf8(ToLower(c), lower);
    out.replace(at, lower.size(), lower);
  }
}

std::string Printable(std::string_view name) {
  std::string out;
  while (!name.empty()) {
    const uint8_t first = name.front();
    const char32_t c = TakeCodePoint(name);
    if (c == kNotUtf8 || (c < 0x80 && IsControl(c))) {
      absl::StrAppendFormat(&out, "\\x%02x", first);
    } else if (IsControl(c) || IsHighSurrogate(c) || IsLowSurrogate(c)) {
      absl::StrAppendFormat(&out, "\\u%04x", uint32_t{c});
    } else {
      AppendUtf8(c, out);
    }
  }
  return out;
}

std::string Quoted(std::string_view name) { return absl::StrCat("\"", Printable(name), "\""); }

}  // namespace riffle::document
