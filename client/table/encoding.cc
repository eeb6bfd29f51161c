#include "client/table/encoding.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/table/text.h"

namespace riffle::table {
namespace {

using namespace std::string_view_literals;

// Bytes 0x80 to 0x9F. As in browsers, the five unassigned ones stand for themselves.
constexpr std::u32string_view kWindows1252 = U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
static_assert(kWindows1252.size() == 32);

constexpr std::pair<std::string_view, std::string_view> kOtherFiles[] = {
    {"\x1F\x8B", "compressed with gzip; pipe it through zcat"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; pipe it through zstdcat"},
    {"\xFD\x37zXZ", "compressed with xz; pipe it through xzcat"},
    {"BZh91AY", "compressed with bzip2; pipe it through bzcat"},
    {"PK\x03\x04", "an Excel workbook (.xlsx) or another ZIP archive; save the table as CSV"},
    {"\xD0\xCF\x11\xE0", "an old or encrypted Excel workbook (.xls); save the table as CSV"},
    {"7z\xBC\xAF", "a 7-Zip archive; unpack it"},
    {"PAR1\x15", "a Parquet file; export the table as CSV"},
    {"Obj\x01", "an Avro file; export it as JSON Lines"},
    {"SQLite format 3\0"sv, "an SQLite database; export the table as CSV"},
    {"%PDF-", "a PDF document, not a table"},
    {"\xFF\xFE\0\0"sv, "UTF-32; save it as UTF-8"},
    {"\0\0\xFE\xFF"sv, "UTF-32; save it as UTF-8"},
};

std::optional<Encoding> EncodingOfMark(std::string_view sample) {
  if (sample.starts_with(kByteOrderMark)) return Encoding::kUtf8;
  if (sample.starts_with("\xFF\xFE")) return Encoding::kUtf16Le;
  if (sample.starts_with("\xFE\xFF")) return Encoding::kUtf16Be;
  return std::nullopt;
}

// In any script, a table's delimiters and digits are ASCII: in UTF-16, a zero byte
// that is always on the same side.
std::optional<Encoding> UnmarkedUtf16(std::string_view sample) {
  size_t little = 0;
  size_t big = 0;
  for (size_t i = 0; i + 1 < sample.size(); i += 2) {
    little += sample[i] != 0 && sample[i + 1] == 0;
    big += sample[i] == 0 && sample[i + 1] != 0;
  }
  const auto [fewer, more] = std::minmax(little, big);
  if (more < 2 || more < sample.size() / 16 || more < 4 * fewer) return std::nullopt;
  return little > big ? Encoding::kUtf16Le : Encoding::kUtf16Be;
}

bool LooksBinary(std::string_view sample) {
  // Text can have NULs for padding, and escapes for colour.
  const size_t controls = std::ranges::count_if(sample, [](char c) {
    return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c) && c != 0 && c != '\x1B';
  });
  const size_t zeros = std::ranges::count(sample, '\0');
  return (zeros > 0 && controls > 2 + sample.size() / 32) || zeros > sample.size() * 2 / 3;
}

std::optional<char> ToWindows1252(char32_t c) {
  if (c < 0x80 || (c >= 0xA0 && c <= 0xFF)) return static_cast<char>(c);
  const size_t index = kWindows1252.find(c);
  if (index == kNotFound) return std::nullopt;
  return static_cast<char>(0x80 + index);
}

void CopyAscii(std::string_view& text, std::string& out) {
  const size_t size = AsciiPrefix(text);
  out.append(text.substr(0, size));
  text.remove_prefix(size);
}

void DecodeWindows1252(std::string_view bytes, std::string& out) {
  for (CopyAscii(bytes, out); !bytes.empty(); CopyAscii(bytes, out)) {
    const uint8_t byte = bytes.front();
    bytes.remove_prefix(1);
    AppendUtf8(byte < 0xA0 ? kWindows1252[byte - 0x80] : char32_t{byte}, out);
  }
}

// Returns the bytes of an unfinished character.
std::string_view DecodeUtf16(std::string_view bytes, bool is_big_endian, bool is_last,
                             std::string& out) {
  const auto unit_at = [&](size_t i) -> char32_t {
    return static_cast<uint8_t>(bytes[i + is_big_endian]) |
           static_cast<uint8_t>(bytes[i + !is_big_endian]) << 8;
  };
  while (bytes.size() >= 2) {
    char32_t c = unit_at(0);
    if (IsHighSurrogate(c)) {
      if (bytes.size() < 4 && !is_last) break;
      if (bytes.size() >= 4 && IsLowSurrogate(unit_at(2))) c = JoinSurrogates(c, unit_at(2));
    }
    bytes.remove_prefix(c > 0xFFFF ? 4 : 2);
    if (c < 0x80) {
      out.push_back(c);
    } else {
      AppendUtf8(c, out);
    }
  }
  return bytes;
}

std::string EncodeUtf16(std::string_view text, bool is_big_endian) {
  std::string out(2 * text.size(), '\0');
  char* next = out.data();
  const auto put = [&](char32_t unit) {
    next[is_big_endian] = static_cast<char>(unit);
    next[!is_big_endian] = static_cast<char>(unit >> 8);
    next += 2;
  };
  while (!text.empty()) {
    if (absl::ascii_isascii(text.front())) {
      put(text.front());
      text.remove_prefix(1);
    } else if (const char32_t c = TakeCodePoint(text); c > 0xFFFF) {
      put(HighSurrogate(c));
      put(LowSurrogate(c));
    } else {
      put(c);
    }
  }
  out.resize(next - out.data());
  return out;
}

std::string EncodeWindows1252(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (CopyAscii(text, out); !text.empty(); CopyAscii(text, out)) {
    out.push_back(ToWindows1252(TakeCodePoint(text)).value());
  }
  return out;
}

}  // namespace

absl::StatusOr<Decoder> Decoder::Create(std::string_view sample, std::optional<Encoding> given) {
  sample = sample.substr(0, kSampleBytes);
  for (const auto& [magic, what] : kOtherFiles) {
    if (sample.starts_with(magic)) {
      return Refusal("the file is ", what);
    }
  }
  if (const std::optional<Encoding> marked = EncodingOfMark(sample)) {
    if (given && given != marked) {
      return Refusal("the file's byte-order mark contradicts --encoding");
    }
    return Decoder(marked);
  }
  if (given) return Decoder(given);
  const std::optional<Encoding> utf16 = UnmarkedUtf16(sample);
  if (!utf16 && LooksBinary(sample)) {
    return Refusal("the file is binary, not CSV or JSON Lines");
  }
  return Decoder(utf16);
}

absl::Status Decoder::Decode(std::string_view bytes, bool is_last, std::string& out) {
  std::string joined = std::exchange(unfinished_, {});
  if (!joined.empty()) bytes = joined.append(bytes);
  if (!charset_.encoding) {
    CopyAscii(bytes, out);
    constexpr size_t kLongestCharacter = 4;
    if (bytes.empty() || (bytes.size() < kLongestCharacter && !is_last)) {
      unfinished_ = bytes;
      return absl::OkStatus();
    }
    std::string_view rest = bytes;
    const bool is_utf8 = TakeCodePoint(rest) != kNotUtf8;
    charset_ = {is_utf8 ? Encoding::kUtf8 : Encoding::kWindows1252, /*is_guess=*/true};
  }
  if (charset_.encoding == Encoding::kUtf8) {
    out.append(bytes);
  } else if (charset_.encoding == Encoding::kWindows1252) {
    DecodeWindows1252(bytes, out);
  } else {
    unfinished_ = DecodeUtf16(bytes, charset_.encoding == Encoding::kUtf16Be, is_last, out);
    if (is_last && !unfinished_.empty()) {
      return Refusal("the file is UTF-16, but ends in half a character");
    }
  }
  return absl::OkStatus();
}

void Encode(Encoding encoding, std::string& text) {
  if (encoding == Encoding::kWindows1252) {
    text = EncodeWindows1252(text);
  } else if (encoding != Encoding::kUtf8) {
    text = EncodeUtf16(text, encoding == Encoding::kUtf16Be);
  }
}

bool FitsWindows1252(std::string_view text) {
  while (!text.empty()) {
    if (!ToWindows1252(TakeCodePoint(text))) return false;
  }
  return true;
}

absl::StatusOr<Encoding> ParseEncoding(std::string_view text) {
  std::string name = absl::AsciiStrToLower(text);
  std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
  if (name == "utf8") return Encoding::kUtf8;
  if (name == "utf16le") return Encoding::kUtf16Le;
  if (name == "utf16be") return Encoding::kUtf16Be;
  if (name == "windows1252" || name == "cp1252") return Encoding::kWindows1252;
  return Refusal("unknown encoding ", Quoted(text),
                 "; choose utf-8, utf-16le, utf-16be or windows-1252");
}

}  // namespace riffle::table
