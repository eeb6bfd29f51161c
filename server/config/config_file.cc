#include "server/config/config_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/keys/keyring_file.h"
#include "server/config/yaml_to_proto.h"
#include "server/keys/vault.h"

namespace riffle::server {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;

// Symbolic links are left alone: Kubernetes swaps them to update a volume.
void ResolvePaths(const std::filesystem::path& folder, v1::Config& config) {
  const auto resolve = [&](std::string* path) {
    if (!path->empty()) *path = folder / *path;
  };
  resolve(config.mutable_keyring());
  resolve(config.mutable_cache()->mutable_folder());
  if (config.audit_log() != "stdout") resolve(config.mutable_audit_log());
  if (config.has_vault()) {
    v1::VaultConfig& vault = *config.mutable_vault();
    resolve(vault.mutable_ca_file());
    resolve(vault.mutable_token_file());
    if (vault.has_kubernetes()) resolve(vault.mutable_kubernetes()->mutable_jwt_file());
  }
  for (v1::ListenerConfig& listener : *config.mutable_listeners()) {
    std::string_view path = listener.address();
    if (absl::ConsumePrefix(&path, "unix:") && !path.empty()) {
      listener.set_address("unix:" + (folder / path).string());
    }
    if (!listener.has_tls()) continue;
    resolve(listener.mutable_tls()->mutable_certificate());
    resolve(listener.mutable_tls()->mutable_private_key());
    resolve(listener.mutable_tls()->mutable_client_ca());
  }
}

absl::StatusOr<Keyring> Open(const v1::Config& config, const SecretText& contents) {
  const std::string_view trimmed = absl::StripAsciiWhitespace(contents.Expose());
  if (absl::StartsWith(trimmed, kVaultPrefix) != config.has_vault()) {
    return absl::FailedPreconditionError(
        config.has_vault() ? "vault is set, but the keyring is not wrapped; run riffle key wrap"
                           : "the keyring is wrapped by Vault, but vault is not set");
  }
  if (!config.has_vault()) return ParseKeyring(contents.Expose());
  RIFFLE_ASSIGN_OR_RETURN(const SecretText text, UnwrapWithVault(config.vault(), trimmed));
  return ParseKeyring(text.Expose());
}

}  // namespace

absl::StatusOr<v1::Config> ReadConfig(const std::string& path) {
  RIFFLE_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path, kMaxFileBytes));
  v1::Config config;
  RIFFLE_RETURN_IF_ERROR(WithContext(path, ParseYaml(text, config)));
  if (config.keyring().empty()) return absl::InvalidArgumentError(path + ": keyring is not set");
  ResolvePaths(std::filesystem::path(path).parent_path(), config);
  return config;
}

absl::StatusOr<Keyring> ReadKeyring(const v1::Config& config) {
  RIFFLE_ASSIGN_OR_RETURN(std::string contents, ReadSmallFile(config.keyring(), kMaxFileBytes));
  absl::StatusOr<Keyring> keyring = Open(config, SecretText(std::move(contents)));
  RIFFLE_RETURN_IF_ERROR(WithContext(config.keyring(), keyring.status()));
  return keyring;
}

absl::Status WriteKeyring(const v1::Config& config, const Keyring& keyring,
                          AtomicFile::IfExists if_exists) {
  SecretText contents = FormatKeyring(keyring);
  if (config.has_vault()) {
    RIFFLE_ASSIGN_OR_RETURN(const std::string wrapped, WrapWithVault(config.vault(), contents));
    contents = SecretText(wrapped + "\n");
  }
  RIFFLE_RETURN_IF_ERROR(WithContext("the keyring is unchanged", Open(config, contents).status()));
  // Replaces the file that a link points to, and keeps its owner.
  std::error_code error;
  const std::string real_path = std::filesystem::canonical(config.keyring(), error);
  RIFFLE_ASSIGN_OR_RETURN(AtomicFile output,
                          AtomicFile::Create(error ? config.keyring() : real_path, 0600));
  struct stat old;
  if (!error && stat(real_path.c_str(), &old) == 0 && old.st_uid != geteuid() &&
      fchown(output.file().descriptor(), old.st_uid, old.st_gid) != 0) {
    return LastFileError("keep the owner of", real_path);
  }
  RIFFLE_RETURN_IF_ERROR(output.file().Write(contents.Expose()));
  return output.Commit(if_exists);
}

}  // namespace riffle::server
