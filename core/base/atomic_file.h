#ifndef RIFFLE_CORE_BASE_ATOMIC_FILE_H_
#define RIFFLE_CORE_BASE_ATOMIC_FILE_H_

#include <sys/types.h>

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/file.h"

namespace riffle {

// A file that appears at its path whole or not at all. Until it is committed it
// has no name, where the file system allows, so even kill -9 leaves nothing.
// Elsewhere it is called `path`, a dot, a number and kTempSuffix.
class AtomicFile {
 public:
  static constexpr std::string_view kTempSuffix = ".tmp";

  enum class IfExists { kReplace, kFail };

  static absl::StatusOr<AtomicFile> Create(const std::string& path, mode_t mode);

  // WriteWhole is Create, Write and Commit.
  static absl::Status WriteWhole(const std::string& path, std::string_view contents, mode_t mode,
                                 IfExists if_exists);

  AtomicFile(AtomicFile&& other) noexcept;
  // Discards the file unless it was committed.
  ~AtomicFile();

  File& file() { return file_; }

  // Commit makes the file durable and gives it its name.
  absl::Status Commit(IfExists if_exists);

 private:
  AtomicFile(File file, std::string temp_path, bool has_name)
      : file_(std::move(file)), temp_path_(std::move(temp_path)), has_name_(has_name) {}

  File file_;  // Named for the final path.
  std::string temp_path_;
  bool has_name_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_ATOMIC_FILE_H_
