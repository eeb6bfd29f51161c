#ifndef RIFFLE_CORE_KEYS_KEYRING_H_
#define RIFFLE_CORE_KEYS_KEYRING_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/keys/derivation.h"
#include "core/keys/secret.h"

namespace riffle {

inline constexpr std::string_view kDefaultKeyName = "default";

// No default ever moves: a token cannot name its version, and the wrong version
// gives a wrong value that looks right.
inline constexpr uint32_t kDefaultKeyVersion = 1;

// CheckName accepts the names of keys and profiles: 1 to 64 letters, digits,
// dots, hyphens and underscores, starting with a letter or digit. They are safe
// to show in logs, errors and metric labels.
absl::Status CheckName(std::string_view name);

// One version of a named key.
struct KeyVersion {
  std::string name;
  uint32_t number;
  Secret secret;
  KeyDeriver deriver;
};

// Named keys, each with numbered versions. Once filled, it is safe to share
// between threads.
class Keyring {
 public:
  static constexpr size_t kSecretBytes = 32;

  // Add refuses a bad name, version 0, a version that exists, a secret of the
  // wrong size, and a secret that another version of any key already has.
  absl::Status Add(std::string_view name, uint32_t number, Secret secret);

  // Find returns a version, which lives as long as the keyring. The error,
  // NotFound, does not repeat a `name` that the keyring lacks.
  absl::StatusOr<const KeyVersion*> Find(std::string_view name, uint32_t number) const;

  // In the order in which they were added.
  const std::deque<KeyVersion>& versions() const { return versions_; }

 private:
  std::deque<KeyVersion> versions_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_KEYS_KEYRING_H_
