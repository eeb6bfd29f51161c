#include "server/keys/keyring_store.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/keys/keyring_file.h"
#include "server/keys/edited_file.h"
#include "server/keys/vault.h"

namespace riffle::server {

constexpr size_t kMaxFileBytes = 1 << 20;

KeyringStore::KeyringStore(const v1::Config& config)
    : KeyringStore(config.keyring(),
                   config.has_vault() ? NewVaultWrapper(config.vault()) : nullptr) {}

absl::StatusOr<Keyring> KeyringStore::Open(const SecretText& contents) const {
  const std::string_view trimmed = absl::StripAsciiWhitespace(contents.Expose());
  if (absl::StartsWith(trimmed, kVaultPrefix) != (wrapper_ != nullptr)) {
    return absl::FailedPreconditionError(
        wrapper_ != nullptr ? "vault is set, but the keyring is not wrapped; run riffle key wrap"
                            : "the keyring is wrapped by Vault, but vault is not set");
  }
  if (wrapper_ == nullptr) return ParseKeyring(contents.Expose());
  RIFFLE_ASSIGN_OR_RETURN(const SecretText text, wrapper_->Unwrap(trimmed));
  return ParseKeyring(text.Expose());
}

absl::StatusOr<Keyring> KeyringStore::Read() const {
  RIFFLE_ASSIGN_OR_RETURN(std::string contents, ReadSmallFile(path_, kMaxFileBytes));
  absl::StatusOr<Keyring> keyring = Open(SecretText(std::move(contents)));
  RIFFLE_RETURN_IF_ERROR(WithContext(path_, keyring.status()));
  return keyring;
}

absl::Status KeyringStore::Write(const Keyring& keyring, AtomicFile::IfExists if_exists) const {
  SecretText contents = FormatKeyring(keyring);
  if (wrapper_ != nullptr) {
    RIFFLE_ASSIGN_OR_RETURN(const std::string wrapped, wrapper_->Wrap(contents));
    contents = SecretText(wrapped + "\n");
  }
  RIFFLE_RETURN_IF_ERROR(WithContext("the keyring is unchanged", Open(contents).status()));
  return ReplaceKeepingOwner(path_, contents.Expose(), 0600, if_exists);
}

}  // namespace riffle::server
