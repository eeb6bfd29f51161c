#ifndef RIFFLE_CORE_TESTING_REFERENCE_AES_H_
#define RIFFLE_CORE_TESTING_REFERENCE_AES_H_

#include <openssl/types.h>

#include <array>
#include <cstdint>
#include <memory>

#include "core/keys/secret.h"

namespace riffle {

// OpenSSL's AES, so that reference implementations share no code with ours.
class ReferenceAes {
 public:
  using Block = std::array<uint8_t, 16>;

  explicit ReferenceAes(const Secret& key);

  Block Encrypt(const Block& block) const;
  // Encrypts `counter`, written as a 16-byte little-endian integer.
  Block EncryptCounter(uint64_t counter) const;

 private:
  std::shared_ptr<EVP_CIPHER_CTX> context_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_TESTING_REFERENCE_AES_H_
