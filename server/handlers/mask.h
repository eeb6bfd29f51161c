#ifndef RIFFLE_SERVER_HANDLERS_MASK_H_
#define RIFFLE_SERVER_HANDLERS_MASK_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/constant_time.h"

namespace riffle::server {

// MaskAllButLast replaces the characters of a UTF-8 `value` by "*", but for the
// last `count` and never more than half. ASCII punctuation is layout, which the
// token shows anyway, and stays; unless it is among `secret_punctuation`. No
// branch depends on which digit a digit is.
inline std::string MaskAllButLast(std::string_view value, std::string_view token, size_t count,
                                  std::string_view secret_punctuation) {
  const auto is_secret = [&](uint8_t byte) {
    if (ct::Declassify(ct::Less(byte ^ uint64_t{'0'}, 10)) != 0) return true;
    return byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') ||
           secret_punctuation.find(static_cast<char>(byte)) != std::string_view::npos;
  };
  const auto continues = [](uint8_t byte) { return (byte & 0xc0) == 0x80; };
  const auto starts_secret = [&](uint8_t byte) { return !continues(byte) && is_secret(byte); };
  size_t left = std::ranges::count_if(value, starts_secret);
  // Layout beyond ASCII is masked too, but must not pad the length that is halved.
  size_t unchanged = 0;
  for (size_t i = 0; i < std::min(value.size(), token.size()); ++i) {
    const int bytes = (value[i] & 0xc0) == 0xc0 ? std::countl_one<uint8_t>(value[i]) : 0;
    if (bytes > 0 && value.substr(i, bytes) == token.substr(i, bytes)) ++unchanged;
  }
  count = std::min(count, (left - unchanged) / 2);
  std::string masked;
  bool is_hidden = false;
  for (const char byte : value) {
    if (!continues(byte)) {
      is_hidden = is_secret(byte) && left-- > count;
      if (is_hidden) masked += '*';
    }
    if (!is_hidden) masked += byte;
  }
  return masked;
}

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_HANDLERS_MASK_H_
