#include "core/base/atomic_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <random>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace riffle {
namespace {

std::string FolderOf(const std::string& path) {
  return std::filesystem::path(path).parent_path() / ".";
}

}  // namespace

absl::StatusOr<AtomicFile> AtomicFile::Create(const std::string& path, mode_t mode) {
  std::string temp_path = absl::StrCat(path, ".", std::random_device()(), kTempSuffix);
  // Naming an unnamed file takes /proc.
  int descriptor = access("/proc/self/fd", X_OK) == 0
                       ? open(FolderOf(path).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                       : -1;
  const bool has_name = descriptor < 0;
  if (has_name) descriptor = open(temp_path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor < 0) return LastFileError("create", path);
  return AtomicFile(File(descriptor, path), std::move(temp_path), has_name);
}

absl::Status AtomicFile::WriteWhole(const std::string& path, std::string_view contents, mode_t mode,
                                    IfExists if_exists) {
  RIFFLE_ASSIGN_OR_RETURN(AtomicFile output, Create(path, mode));
  RIFFLE_RETURN_IF_ERROR(output.file().Write(contents));
  return output.Commit(if_exists);
}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : file_(std::move(other.file_)),
      temp_path_(std::move(other.temp_path_)),
      has_name_(std::exchange(other.has_name_, false)) {}

AtomicFile::~AtomicFile() {
  if (has_name_) unlink(temp_path_.c_str());
}

absl::Status AtomicFile::Commit(IfExists if_exists) {
  const std::string& path = file_.name();
  RIFFLE_RETURN_IF_ERROR(file_.Sync());
  if (!has_name_) {
    const std::string self = absl::StrCat("/proc/self/fd/", file_.descriptor());
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temp_path_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      return LastFileError("create", path);
    }
    has_name_ = true;
  }
  // Unlike rename, link refuses a path that exists.
  const auto give_name = if_exists == IfExists::kReplace ? rename : link;
  if (give_name(temp_path_.c_str(), path.c_str()) != 0) return LastFileError("create", path);
  if (if_exists == IfExists::kFail) unlink(temp_path_.c_str());
  has_name_ = false;
  RIFFLE_ASSIGN_OR_RETURN(File folder, File::Open(FolderOf(path), O_RDONLY | O_DIRECTORY));
  return folder.Sync();
}

}  // namespace riffle
