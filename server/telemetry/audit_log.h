#ifndef RIFFLE_SERVER_TELEMETRY_AUDIT_LOG_H_
#define RIFFLE_SERVER_TELEMETRY_AUDIT_LOG_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "core/base/file.h"
#include "core/base/mutex.h"
#include "server/pipeline/call_record.h"

namespace riffle::server {

// Writes a JSON line for each call, from a thread of its own, within a tenth of a
// second. If the file cannot be written, lines wait in memory; once 4 MiB are
// waiting, calls are refused rather than left unrecorded. Thread-safe.
class AuditLog final : public Observer {
 public:
  // `path` is a file to append to, or "stdout".
  static absl::StatusOr<std::unique_ptr<AuditLog>> Open(const std::string& path);

  // Writes what is waiting.
  ~AuditLog() override;

  absl::Status CheckReady() const override;
  void Observe(const CallRecord& record) override;

  // Reopen starts on a new file if the old one was renamed, as by logrotate.
  void Reopen() { wants_reopen_ = true; }

  uint64_t failures() const { return failures_; }

 private:
  AuditLog(std::string path, File file);

  void StartLine() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WriteUntilStopped();
  absl::Status Write(std::string& lines);

  const std::string path_;
  std::optional<File> file_;
  std::atomic<bool> wants_reopen_ = false;
  std::atomic<size_t> unwritten_bytes_ = 0;
  std::atomic<uint64_t> failures_ = 0;

  Mutex mutex_;
  std::condition_variable_any stop_requested_;
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::string lines_ ABSL_GUARDED_BY(mutex_);
  // How each line of `second_` begins.
  std::chrono::sys_seconds second_ ABSL_GUARDED_BY(mutex_) = std::chrono::sys_seconds::min();
  std::string line_start_ ABSL_GUARDED_BY(mutex_);
  std::thread writer_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_TELEMETRY_AUDIT_LOG_H_
