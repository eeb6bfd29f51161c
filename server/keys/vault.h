// Wrapping by HashiCorp Vault's Transit engine. Each call logs in afresh and
// keeps no token. A Vault that is down, sealed or busy gives Unavailable.

#ifndef RIFFLE_SERVER_KEYS_VAULT_H_
#define RIFFLE_SERVER_KEYS_VAULT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/keys/secret_text.h"
#include "riffle/v1/config.pb.h"

namespace riffle::server {

// Every ciphertext starts with this.
inline constexpr std::string_view kVaultPrefix = "vault:v";

absl::StatusOr<std::string> WrapWithVault(const v1::VaultConfig& vault, const SecretText& text);
absl::StatusOr<SecretText> UnwrapWithVault(const v1::VaultConfig& vault, std::string_view wrapped);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_KEYS_VAULT_H_
