#include "server/config/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"

namespace riffle::server {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;

using Certificate = std::unique_ptr<X509, void (*)(X509*)>;

std::unique_ptr<BIO, void (*)(BIO*)> ReaderOf(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

// OpenSSL would otherwise ask at the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

// Returns the first certificate, if all of them are whole.
absl::StatusOr<Certificate> ParseAll(const std::string& text, const std::string& path) {
  const auto reader = ReaderOf(text);
  const auto next = [&] {
    return Certificate(PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr), X509_free);
  };
  Certificate first = next();
  while (first != nullptr && next() != nullptr) continue;
  if (first == nullptr || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return absl::InvalidArgumentError(path + " does not hold whole PEM certificates");
  }
  return first;
}

}  // namespace

absl::StatusOr<Certificates> Certificates::Read(const std::string& chain_path,
                                                const std::string& private_key_path,
                                                const std::string& client_ca_path) {
  const absl::Cleanup forget_errors = ERR_clear_error;
  Certificates result;
  RIFFLE_ASSIGN_OR_RETURN(result.chain, ReadSmallFile(chain_path, kMaxFileBytes));
  RIFFLE_ASSIGN_OR_RETURN(const Certificate leaf, ParseAll(result.chain, chain_path));
  if (X509_cmp_current_time(X509_get0_notAfter(leaf.get())) < 0) {
    return absl::InvalidArgumentError(chain_path + " has expired");
  }
  RIFFLE_ASSIGN_OR_RETURN(std::string key_text, ReadSmallFile(private_key_path, kMaxFileBytes));
  result.private_key = SecretText(std::move(key_text));
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      PEM_read_bio_PrivateKey(ReaderOf(result.private_key.Expose()).get(), nullptr, NoPassword,
                              nullptr),
      EVP_PKEY_free);
  if (key == nullptr) {
    return absl::InvalidArgumentError(private_key_path + " does not hold an unencrypted PEM key");
  }
  if (X509_check_private_key(leaf.get(), key.get()) != 1) {
    return absl::InvalidArgumentError(private_key_path + " is not the key of " + chain_path);
  }
  if (!client_ca_path.empty()) {
    RIFFLE_ASSIGN_OR_RETURN(result.client_ca, ReadSmallFile(client_ca_path, kMaxFileBytes));
    RIFFLE_RETURN_IF_ERROR(ParseAll(result.client_ca, client_ca_path).status());
  }
  return result;
}

}  // namespace riffle::server
