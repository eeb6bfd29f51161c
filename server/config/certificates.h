#ifndef RIFFLE_SERVER_CONFIG_CERTIFICATES_H_
#define RIFFLE_SERVER_CONFIG_CERTIFICATES_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/keys/secret_text.h"

namespace riffle::server {

// The contents of one listener's PEM files.
struct Certificates {
  // Read fails unless every file parses, and the key is that of an unexpired certificate
  // that TLS accepts.
  // `client_ca_path` may be empty.
  static absl::StatusOr<Certificates> Read(const std::string& chain_path,
                                           const std::string& private_key_path,
                                           const std::string& client_ca_path);

  std::string chain;
  SecretText private_key;
  std::string client_ca;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CONFIG_CERTIFICATES_H_
