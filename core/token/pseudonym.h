#ifndef RIFFLE_CORE_TOKEN_PSEUDONYM_H_
#define RIFFLE_CORE_TOKEN_PSEUDONYM_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "core/keys/derivation.h"

namespace riffle {

// The PRF variant hmac-sha256. Immutable, and safe to share between threads.
class Pseudonyms {
 public:
  explicit Pseudonyms(const KeyDeriver& deriver)
      : hmac_(deriver.Derive({"prf-message", "hmac-sha256"}, 32)) {}

  std::array<uint8_t, Hmac::kSize> Of(std::string_view message) const {
    std::array<uint8_t, Hmac::kSize> pseudonym;
    hmac_.Sign({message}, pseudonym);
    return pseudonym;
  }

 private:
  Hmac hmac_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_TOKEN_PSEUDONYM_H_
