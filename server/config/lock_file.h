// A lock file remembers what decides tokens, so that a restart cannot change them.
// docs/keys.md defines its format.

#ifndef RIFFLE_SERVER_CONFIG_LOCK_FILE_H_
#define RIFFLE_SERVER_CONFIG_LOCK_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/config/snapshot.h"

namespace riffle::server {

// Lines for people, such as "profile card at key version 2".
struct LockChanges {
  std::vector<std::string> added;
  std::vector<std::string> replaced;
};

// CheckLock returns what the lock at `path` does not list yet, and writes nothing. It
// fails if an entry differs from `snapshot`, or is missing from a lock that cannot be
// written. The error says what to do.
absl::StatusOr<LockChanges> CheckLock(const std::string& path, const Snapshot& snapshot);

// EnforceLock is CheckLock, and then adds what is missing. It returns false if nothing
// guards the tokens: `path` is empty, or there is no file and no way to create one.
absl::StatusOr<bool> EnforceLock(const std::string& path, const Snapshot& snapshot);

// PinLock makes the lock agree with `snapshot`, whatever it said.
absl::StatusOr<LockChanges> PinLock(const std::string& path, const Snapshot& snapshot);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CONFIG_LOCK_FILE_H_
