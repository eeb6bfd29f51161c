#include "core/base/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace riffle {

absl::Status LastFileError(std::string_view action, std::string_view name) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", name));
}

absl::StatusOr<File> File::Open(const std::string& path, int flags, mode_t mode) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return LastFileError((flags & O_CREAT) != 0 ? "create" : "open", path);
  return File(descriptor, path);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<size_t> File::ReadSome(std::span<char> buffer) {
  const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor_, buffer.data(), buffer.size()));
  if (size < 0) return LastFileError("read", name_);
  return size;
}

absl::Status File::Write(std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor_, data.data(), data.size()));
    if (size < 0) return LastFileError("write", name_);
    data.remove_prefix(size);
  }
  return absl::OkStatus();
}

absl::Status File::Sync() {
  return fsync(descriptor_) == 0 ? absl::OkStatus() : LastFileError("write", name_);
}

absl::StatusOr<std::string> ReadSmallFile(const std::string& path, size_t max_bytes) {
  RIFFLE_ASSIGN_OR_RETURN(File file, File::Open(path, O_RDONLY));
  // Pages that are never written to cost nothing.
  const auto buffer = std::make_unique_for_overwrite<char[]>(max_bytes + 1);
  size_t size = 0;
  const absl::Cleanup wipe = [&] { explicit_bzero(buffer.get(), size); };
  while (size <= max_bytes) {
    RIFFLE_ASSIGN_OR_RETURN(const size_t added,
                            file.ReadSome({buffer.get() + size, max_bytes + 1 - size}));
    if (added == 0) return std::string(buffer.get(), size);
    size += added;
  }
  return absl::InvalidArgumentError(absl::StrCat(path, " is larger than ", max_bytes, " bytes"));
}

}  // namespace riffle
