#include "core/keys/derivation.h"

#include <openssl/evp.h>
#include <openssl/kdf.h>

#include <memory>
#include <random>
#include <string>

#include "core/testing/testing.h"

namespace riffle {
namespace {

Secret OpenSslHkdf(const Secret& secret, std::string_view info, size_t size) {
  const std::unique_ptr<EVP_PKEY_CTX, void (*)(EVP_PKEY_CTX*)> context(
      EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr), EVP_PKEY_CTX_free);
  const auto bytes = [](const char* text) { return reinterpret_cast<const uint8_t*>(text); };
  Secret derived(size);
  EVP_PKEY_derive_init(context.get());
  EVP_PKEY_CTX_set_hkdf_md(context.get(), EVP_sha256());
  EVP_PKEY_CTX_set1_hkdf_salt(context.get(), bytes("riffle/v1"), 9);
  EVP_PKEY_CTX_set1_hkdf_key(context.get(), secret.Expose().data(), 32);
  EVP_PKEY_CTX_add1_hkdf_info(context.get(), bytes(info.data()), static_cast<int>(info.size()));
  EXPECT_EQ(EVP_PKEY_derive(context.get(), derived.ExposeForWriting().data(), &size), 1);
  return derived;
}

TEST(FrameTest, PrefixesEachFieldWithItsLength) {
  Frame frame = {"ab", ""};
  frame.Append({std::string(258, 'c')});
  EXPECT_EQ(frame.bytes(), FromHex("0000000261620000000000000102") + std::string(258, 'c'));
}

TEST(KeyDeriverTest, IsHkdfAtEveryLength) {
  std::mt19937_64 random(1);
  for (size_t length = 0; length < 300; ++length) {
    const Secret secret = RandomSecret(32, random);
    const Frame fields = {"token", std::string(length, static_cast<char>(random()))};
    const size_t size = 1 + length % Secret::kMaxSize;
    ASSERT_EQ(ToHex(KeyDeriver(secret).Derive(fields, size).Expose()),
              ToHex(OpenSslHkdf(secret, fields.bytes(), size).Expose()));
  }
}

}  // namespace
}  // namespace riffle
