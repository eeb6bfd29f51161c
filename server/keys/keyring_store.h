#ifndef RIFFLE_SERVER_KEYS_KEYRING_STORE_H_
#define RIFFLE_SERVER_KEYS_KEYRING_STORE_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/atomic_file.h"
#include "core/keys/keyring.h"
#include "riffle/v1/config.pb.h"
#include "server/keys/key_wrapper.h"

namespace riffle::server {

// A keyring's file, and what it is wrapped with.
class KeyringStore {
 public:
  // With a null `wrapper`, the file is plain.
  KeyringStore(std::string path, std::unique_ptr<KeyWrapper> wrapper)
      : path_(std::move(path)), wrapper_(std::move(wrapper)) {}
  explicit KeyringStore(const v1::Config& config);

  // Read fails with FailedPrecondition unless the file is wrapped exactly if it should be.
  absl::StatusOr<Keyring> Read() const;

  // Write is atomic, and for the file's owner alone. It first sees that what it
  // writes can be read back.
  absl::Status Write(const Keyring& keyring, AtomicFile::IfExists if_exists) const;

 private:
  absl::StatusOr<Keyring> Open(const SecretText& contents) const;

  std::string path_;
  std::unique_ptr<KeyWrapper> wrapper_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_KEYS_KEYRING_STORE_H_
