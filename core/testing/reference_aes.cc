#include "core/testing/reference_aes.h"

#include <openssl/evp.h>

#include "absl/log/check.h"

namespace riffle {

ReferenceAes::ReferenceAes(const Secret& key)
    : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  const EVP_CIPHER* cipher = EVP_aes_256_ecb();
  if (key.size() == 16) cipher = EVP_aes_128_ecb();
  if (key.size() == 24) cipher = EVP_aes_192_ecb();
  CHECK(EVP_EncryptInit(context_.get(), cipher, key.Expose().data(), nullptr));
}

ReferenceAes::Block ReferenceAes::Encrypt(const Block& block) const {
  Block out;
  int size = 0;
  CHECK(EVP_EncryptUpdate(context_.get(), out.data(), &size, block.data(), 16));
  return out;
}

ReferenceAes::Block ReferenceAes::EncryptCounter(uint64_t counter) const {
  Block block = {};
  for (int i = 0; i < 8; ++i) block[i] = counter >> 8 * i;
  return Encrypt(block);
}

}  // namespace riffle
