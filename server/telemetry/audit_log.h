#ifndef RIFFLE_SERVER_TELEMETRY_AUDIT_LOG_H_
#define RIFFLE_SERVER_TELEMETRY_AUDIT_LOG_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/file.h"
#include "core/base/mutex.h"
#include "server/pipeline/call_record.h"
#include "server/telemetry/line_writer.h"

namespace riffle::server {

// Writes a JSON line for each call, within a tenth of a second. If the file cannot be
// written, lines wait in memory; once 4 MiB are waiting, calls are refused rather than
// left unrecorded. Thread-safe.
class AuditLog final : public Observer {
 public:
  // `path` is a file to append to, or "stdout".
  static absl::StatusOr<std::unique_ptr<AuditLog>> Open(const std::string& path);

  absl::Status CheckReady() const override;
  void Observe(const CallRecord& record) override;

  // Reopen starts on a new file if the old one was renamed, as by logrotate.
  void Reopen();
  // Flush fails if lines are still waiting after a few seconds.
  absl::Status Flush();

  // Writes that failed, and refusals that got no line.
  uint64_t failures() const { return failures_; }

 private:
  AuditLog(std::string path, File file);

  void NoteFailure(const absl::Status& status);
  void StartLine() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string path_;
  std::atomic<uint64_t> failures_ = 0;

  Mutex mutex_;
  std::string line_ ABSL_GUARDED_BY(mutex_);
  // How each line of `second_` begins.
  std::chrono::sys_seconds second_ ABSL_GUARDED_BY(mutex_) = std::chrono::sys_seconds::min();
  std::string line_start_ ABSL_GUARDED_BY(mutex_);
  LineWriter writer_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_TELEMETRY_AUDIT_LOG_H_
