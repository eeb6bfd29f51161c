#ifndef RIFFLE_CORE_TOKEN_BASE32_H_
#define RIFFLE_CORE_TOKEN_BASE32_H_

#include <optional>
#include <string>
#include <string_view>

// RFC 4648's base32, in lower case and with no padding. Variable time.

namespace riffle {

std::string ToBase32(std::string_view bytes);

// FromBase32 returns nothing unless `text` is exactly what ToBase32 gives for some bytes.
std::optional<std::string> FromBase32(std::string_view text);

}  // namespace riffle

#endif  // RIFFLE_CORE_TOKEN_BASE32_H_
