// The keyring's YAML file, which docs/keys.md defines.

#ifndef RIFFLE_CORE_KEYS_KEYRING_FILE_H_
#define RIFFLE_CORE_KEYS_KEYRING_FILE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/atomic_file.h"
#include "core/keys/keyring.h"

namespace riffle {

// ParseKeyring reads a keyring's text. Errors give a line, and quote nothing but
// a key's name, since a slip can put a secret anywhere in the file.
absl::StatusOr<Keyring> ParseKeyring(std::string_view text);

// LoadKeyring reads and parses a file.
absl::StatusOr<Keyring> LoadKeyring(const std::string& path);

// SaveKeyring writes a file atomically, readable by its owner alone.
absl::Status SaveKeyring(const Keyring& keyring, const std::string& path,
                         AtomicFile::IfExists if_exists);

}  // namespace riffle

#endif  // RIFFLE_CORE_KEYS_KEYRING_FILE_H_
