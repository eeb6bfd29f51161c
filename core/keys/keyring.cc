#include "core/keys/keyring.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"

namespace riffle {
namespace {

constexpr std::string_view kTypeNames[] = {"master", "raw-ff1"};
constexpr std::string_view kStateNames[] = {"enabled", "decrypt-only", "disabled"};

template <typename Enum>
absl::StatusOr<Enum> ParseName(std::string_view what, std::span<const std::string_view> names,
                               std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  return absl::InvalidArgumentError(absl::StrCat(what, " is one of ", absl::StrJoin(names, ", ")));
}

}  // namespace

std::string_view KeyTypeName(KeyType type) { return kTypeNames[static_cast<int>(type)]; }
std::string_view KeyStateName(KeyState state) { return kStateNames[static_cast<int>(state)]; }

absl::StatusOr<KeyType> ParseKeyType(std::string_view name) {
  return ParseName<KeyType>("a key's type", kTypeNames, name);
}

absl::StatusOr<KeyState> ParseKeyState(std::string_view name) {
  return ParseName<KeyState>("a version's state", kStateNames, name);
}

absl::Status KeyVersion::CheckAllows(Direction direction) const {
  if (state == KeyState::kEnabled ||
      (state == KeyState::kDecryptOnly && direction == Direction::kInverse)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("version ", number, " of key ", name, " is ", KeyStateName(state)));
}

absl::Status CheckName(std::string_view name) {
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  if (name.empty() || name.size() > kMaxNameBytes || !absl::ascii_isalnum(name[0]) ||
      !std::ranges::all_of(name, is_allowed)) {
    return absl::InvalidArgumentError(
        "a name has 1 to 64 letters, digits, dots, hyphens or underscores, and starts with a "
        "letter or digit");
  }
  return absl::OkStatus();
}

absl::Status Keyring::Add(std::string_view name, uint32_t number, Secret secret, KeyType type) {
  RIFFLE_RETURN_IF_ERROR(CheckName(name));
  if (number == 0) return absl::InvalidArgumentError("versions are numbered from 1");
  const std::string subject = absl::StrCat("version ", number, " of key ", name);
  const bool is_raw = type == KeyType::kRawFf1;
  if (secret.size() != kSecretBytes && !(is_raw && (secret.size() == 16 || secret.size() == 24))) {
    return absl::InvalidArgumentError(absl::StrCat(subject, " has a secret of ", secret.size(),
                                                   " bytes, not ", is_raw ? "16, 24 or 32" : "32"));
  }
  if (versions_.size() == kMaxVersions) {
    return absl::InvalidArgumentError(
        absl::StrCat("a keyring has at most ", kMaxVersions, " versions"));
  }
  for (const KeyVersion& other : versions_) {
    if (other.name == name && other.number == number) {
      return absl::AlreadyExistsError(absl::StrCat(subject, " already exists"));
    }
    if (other.name == name && other.type != type) {
      return absl::InvalidArgumentError(
          absl::StrCat("key ", name, " has the type ", KeyTypeName(other.type)));
    }
    // Derivation leaves out the name, so the two would give the same tokens.
    if (other.secret == secret) {
      return absl::InvalidArgumentError(absl::StrCat(subject, " has the same secret as version ",
                                                     other.number, " of key ", other.name));
    }
  }
  versions_.push_back({std::string(name), number, type, KeyState::kEnabled, std::move(secret)});
  if (!is_raw) versions_.back().deriver.emplace(versions_.back().secret);
  return absl::OkStatus();
}

absl::Status Keyring::SetState(std::string_view name, uint32_t number, KeyState state) {
  RIFFLE_ASSIGN_OR_RETURN(const KeyVersion* version, Find(name, number));
  const_cast<KeyVersion*>(version)->state = state;
  return absl::OkStatus();
}

uint32_t Keyring::LatestVersion(std::string_view name) const {
  uint32_t latest = 0;
  for (const KeyVersion& version : versions_) {
    if (version.name == name) latest = std::max(latest, version.number);
  }
  return latest;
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
