#include "core/keys/keyring.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace riffle {

absl::Status CheckName(std::string_view name) {
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  if (name.empty() || name.size() > 64 || !absl::ascii_isalnum(name[0]) ||
      !std::ranges::all_of(name, is_allowed)) {
    return absl::InvalidArgumentError(
        "a name has 1 to 64 letters, digits, dots, hyphens or underscores, and starts with a "
        "letter or digit");
  }
  return absl::OkStatus();
}

absl::Status Keyring::Add(std::string_view name, uint32_t number, Secret secret) {
  RIFFLE_RETURN_IF_ERROR(CheckName(name));
  if (number == 0) return absl::InvalidArgumentError("versions are numbered from 1");
  const std::string subject = absl::StrCat("version ", number, " of key ", name);
  if (secret.size() != kSecretBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat(subject, " has a secret of ", secret.size(), " bytes, not ", kSecretBytes));
  }
  for (const KeyVersion& other : versions_) {
    if (other.name == name && other.number == number) {
      return absl::AlreadyExistsError(absl::StrCat(subject, " already exists"));
    }
    // Derivation leaves out the name, so the two would give the same tokens.
    if (other.secret == secret) {
      return absl::InvalidArgumentError(absl::StrCat(subject, " has the same secret as version ",
                                                     other.number, " of key ", other.name));
    }
  }
  const KeyDeriver deriver(secret);
  versions_.push_back({std::string(name), number, std::move(secret), deriver});
  return absl::OkStatus();
}

absl::StatusOr<const KeyVersion*> Keyring::Find(std::string_view name, uint32_t number) const {
  bool has_name = false;
  for (const KeyVersion& version : versions_) {
    if (version.name != name) continue;
    if (version.number == number) return &version;
    has_name = true;
  }
  return absl::NotFoundError(has_name ? absl::StrCat("key ", name, " has no such version")
                                      : "the keyring has no such key");
}

}  // namespace riffle
