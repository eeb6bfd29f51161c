#include "core/base/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace riffle {
namespace {

absl::Status LastError(std::string_view action, std::string_view name) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", name));
}

// A new file's name is durable only once its folder is.
absl::Status SyncFolderOf(const std::string& path) {
  RIFFLE_ASSIGN_OR_RETURN(File folder, File::Open(std::filesystem::path(path).parent_path() / ".",
                                                  O_RDONLY | O_DIRECTORY));
  return folder.Sync();
}

}  // namespace

absl::StatusOr<File> File::Open(const std::string& path, int flags, mode_t mode) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return LastError((flags & O_CREAT) != 0 ? "create" : "open", path);
  return File(descriptor, path);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<size_t> File::ReadSome(std::span<char> buffer) {
  const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor_, buffer.data(), buffer.size()));
  if (size < 0) return LastError("read", name_);
  return size;
}

absl::Status File::Write(std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor_, data.data(), data.size()));
    if (size < 0) return LastError("write", name_);
    data.remove_prefix(size);
  }
  return absl::OkStatus();
}

absl::Status File::Sync() {
  return fsync(descriptor_) == 0 ? absl::OkStatus() : LastError("write", name_);
}

absl::StatusOr<std::string> ReadSmallFile(const std::string& path, size_t max_bytes) {
  RIFFLE_ASSIGN_OR_RETURN(File file, File::Open(path, O_RDONLY));
  std::string contents(max_bytes + 1, '\0');
  for (size_t size = 0; size <= max_bytes;) {
    RIFFLE_ASSIGN_OR_RETURN(const size_t added, file.ReadSome(std::span(contents).subspan(size)));
    if (added == 0) {
      contents.resize(size);
      return contents;
    }
    size += added;
  }
  return absl::InvalidArgumentError(absl::StrCat(path, " is larger than ", max_bytes, " bytes"));
}

absl::Status WriteNewFile(const std::string& path, std::string_view contents, mode_t mode) {
  RIFFLE_ASSIGN_OR_RETURN(File file, File::Open(path, O_WRONLY | O_CREAT | O_EXCL, mode));
  absl::Status status = file.Write(contents);
  if (status.ok()) status = file.Sync();
  if (status.ok()) status = SyncFolderOf(path);
  if (!status.ok()) unlink(path.c_str());
  return status;
}

}  // namespace riffle
