#ifndef RIFFLE_SERVER_KEYS_VAULT_H_
#define RIFFLE_SERVER_KEYS_VAULT_H_

#include <memory>
#include <string_view>

#include "riffle/v1/config.pb.h"
#include "server/keys/key_wrapper.h"

namespace riffle::server {

// Every ciphertext of Vault's starts with this.
inline constexpr std::string_view kVaultPrefix = "vault:v";

// NewVaultWrapper uses HashiCorp Vault's Transit engine. Each call logs in afresh and
// keeps no token. A Vault that is down, sealed or busy gives Unavailable.
std::unique_ptr<KeyWrapper> NewVaultWrapper(const v1::VaultConfig& config);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_KEYS_VAULT_H_
