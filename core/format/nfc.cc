#include "core/format/nfc.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include "absl/log/check.h"
#include "core/format/characters.h"

namespace riffle {
namespace {

constexpr int kUnicodeVersion = 17;
static_assert(U_ICU_VERSION_MAJOR_NUM >= 78, "ICU must know all of Unicode 17.0");

// UAX #15's limit for stream-safe text. Sorting a longer run takes quadratic time.
constexpr size_t kMaxMarks = 30;

bool IsInFrozenVersion(UChar32 code) {
  UVersionInfo age;
  u_charAge(code, age);
  return u_isdefined(code) && (age[0] < kUnicodeVersion || (age[0] == kUnicodeVersion && !age[1]));
}

MaybeError Check(std::string_view text) {
  size_t marks = 0;
  for (size_t offset = 0; offset < text.size();) {
    const auto [code, bytes] = CharacterAt(text, offset);
    if (code >= 0x80 && (code == kNotUtf8 || !IsInFrozenVersion(code))) {
      return BadCharacter(text, offset, "is not in Unicode 17.0, which normalize requires");
    }
    const bool is_mark =
        code >= 0x80 && u_getIntPropertyValue(code, UCHAR_LEAD_CANONICAL_COMBINING_CLASS) != 0;
    marks = is_mark ? marks + 1 : 0;
    if (marks > kMaxMarks) {
      return BadCharacter(text, offset, "is the 31st combining mark in a row; normalize takes 30");
    }
    offset += bytes;
  }
  return std::nullopt;
}

}  // namespace

MaybeError ToNfc(std::string_view text, std::string& out) {
  if (MaybeError error = Check(text)) return error;
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  CHECK(U_SUCCESS(status)) << u_errorName(status);
  std::string normal;
  icu::StringByteSink<std::string> sink(&normal);
  nfc->normalizeUTF8(0, text, sink, nullptr, status);
  CHECK(U_SUCCESS(status)) << u_errorName(status);
  // A few marks become two, and the way back checks the result.
  MaybeError error = normal == text ? std::nullopt : Check(normal);
  out = std::move(normal);
  return error;
}

}  // namespace riffle
