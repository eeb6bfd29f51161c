#ifndef RIFFLE_SERVER_KEYS_KEY_WRAPPER_H_
#define RIFFLE_SERVER_KEYS_KEY_WRAPPER_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/keys/secret_text.h"

namespace riffle::server {

// Encrypts secrets under a key that something else holds, such as a KMS. Unavailable
// means that trying again later may succeed. No error holds a secret.
class KeyWrapper {
 public:
  virtual ~KeyWrapper() = default;

  // Wrap returns one line of ASCII.
  virtual absl::StatusOr<std::string> Wrap(const SecretText& secret) const = 0;
  virtual absl::StatusOr<SecretText> Unwrap(std::string_view wrapped) const = 0;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_KEYS_KEY_WRAPPER_H_
