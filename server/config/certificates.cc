#include "server/config/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <memory>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"

namespace riffle::server {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;

using Certificate = std::unique_ptr<X509, void (*)(X509*)>;

// gRPC takes C strings, so it too stops at a zero byte.
std::unique_ptr<BIO, void (*)(BIO*)> ReaderOf(const std::string& text) {
  return {BIO_new_mem_buf(text.c_str(), -1), BIO_free_all};
}

// OpenSSL would otherwise ask at the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

absl::StatusOr<std::vector<Certificate>> ParseAll(const std::string& text,
                                                  const std::string& path) {
  const auto reader = ReaderOf(text);
  std::vector<Certificate> all;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr)) {
    all.emplace_back(next, X509_free);
  }
  if (all.empty() || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return absl::InvalidArgumentError(path + " does not hold whole PEM certificates");
  }
  return all;
}

// Takes the steps that gRPC will, where a refusal would only be logged at the next handshake.
absl::Status CheckFitForTls(const std::vector<Certificate>& chain, EVP_PKEY& key,
                            const std::string& path) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> tls(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  bool is_fit = SSL_CTX_use_certificate(tls.get(), chain.front().get()) == 1 &&
                SSL_CTX_use_PrivateKey(tls.get(), &key) == 1;
  for (size_t i = 1; is_fit && i < chain.size(); ++i) {
    is_fit = SSL_CTX_add1_chain_cert(tls.get(), chain[i].get()) == 1;
  }
  if (is_fit) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(path, " cannot be used for TLS: ",
                   absl::NullSafeStringView(ERR_reason_error_string(ERR_peek_last_error()))));
}

}  // namespace

absl::StatusOr<Certificates> Certificates::Read(const std::string& chain_path,
                                                const std::string& private_key_path,
                                                const std::string& client_ca_path) {
  const absl::Cleanup forget_errors = ERR_clear_error;
  Certificates result;
  RIFFLE_ASSIGN_OR_RETURN(result.chain, ReadSmallFile(chain_path, kMaxFileBytes));
  RIFFLE_ASSIGN_OR_RETURN(const auto chain, ParseAll(result.chain, chain_path));
  const Certificate& leaf = chain.front();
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
  RIFFLE_RETURN_IF_ERROR(CheckFitForTls(chain, *key, chain_path));
  if (!client_ca_path.empty()) {
    RIFFLE_ASSIGN_OR_RETURN(result.client_ca, ReadSmallFile(client_ca_path, kMaxFileBytes));
    RIFFLE_RETURN_IF_ERROR(ParseAll(result.client_ca, client_ca_path).status());
  }
  return result;
}

}  // namespace riffle::server
