#ifndef RIFFLE_CORE_FORMAT_SEALED_H_
#define RIFFLE_CORE_FORMAT_SEALED_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace riffle {

// A sealed token is "rfl", its key version, "_" and its body.
struct SealedToken {
  static constexpr std::string_view kStart = "rfl";

  // Parse returns nothing unless `token` starts so, with a version from 1 that has no
  // leading zero. It does not look at the body.
  static std::optional<SealedToken> Parse(std::string_view token);

  uint32_t key_version;
  std::string_view body;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FORMAT_SEALED_H_
