// The configuration file, and the keyring file that it names.

#ifndef RIFFLE_SERVER_CONFIG_CONFIG_FILE_H_
#define RIFFLE_SERVER_CONFIG_CONFIG_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/base/atomic_file.h"
#include "core/keys/keyring.h"
#include "riffle/v1/config.pb.h"

namespace riffle::server {

// ReadConfig checks a file against the schema, and makes its paths usable from
// the working directory.
absl::StatusOr<v1::Config> ReadConfig(const std::string& path);

// ReadKeyring reads the keyring, which is wrapped exactly if `vault` is set.
absl::StatusOr<Keyring> ReadKeyring(const v1::Config& config);

// WriteKeyring writes it atomically, for its owner alone, once it has seen that
// what it writes can be read back.
absl::Status WriteKeyring(const v1::Config& config, const Keyring& keyring,
                          AtomicFile::IfExists if_exists);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CONFIG_CONFIG_FILE_H_
