#ifndef RIFFLE_CORE_BASE_FILE_H_
#define RIFFLE_CORE_BASE_FILE_H_

#include <sys/types.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace riffle {

// An open file descriptor, closed when destroyed. There is no buffering, so no
// copy of the data outlives a call. Errors name the file.
class File {
 public:
  // Open is open(2). The descriptor is not inherited by child processes.
  static absl::StatusOr<File> Open(const std::string& path, int flags, mode_t mode = 0);

  // Takes ownership of `descriptor`. `name` appears in errors.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&&) = delete;
  ~File();

  // ReadSome waits for at least one byte, and returns how many it put in
  // `buffer`: zero at the end of the file.
  absl::StatusOr<size_t> ReadSome(std::span<char> buffer);

  // Write writes all of `data`.
  absl::Status Write(std::string_view data);

  // Sync waits until what was written is on the disk.
  absl::Status Sync();

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

 private:
  int descriptor_;
  std::string name_;
};

// ReadSmallFile returns a file of at most `max_bytes`. It leaves no other copy
// in memory, so the caller can wipe a secret.
absl::StatusOr<std::string> ReadSmallFile(const std::string& path, size_t max_bytes);

// LastFileError returns errno as "cannot `action` `name`: why".
absl::Status LastFileError(std::string_view action, std::string_view name);

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_FILE_H_
