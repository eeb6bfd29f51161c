#include "server/telemetry/audit_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <string_view>
#include <utility>

#include "absl/log/log.h"
#include "absl/time/time.h"
#include "core/base/status_macros.h"

namespace riffle::server {
namespace {

constexpr size_t kMaxUnwrittenBytes = 4 << 20;
constexpr auto kWriteInterval = std::chrono::milliseconds(100);

absl::StatusOr<File> OpenFile(const std::string& path) {
  if (path == "stdout") return File(dup(STDOUT_FILENO), path);
  return File::Open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
}

// Each call waits for its line, with little of this in the CPU's caches. So it
// allocates nothing, and calls no formatting library.
void AppendName(std::string_view name, std::string& line) {
  line.append(",\"").append(name).append("\":");
}

// Both leave out what is empty or zero. All text is Riffle's own, or a checked name.
void AppendField(std::string_view name, std::string_view text, std::string& line) {
  if (text.empty()) return;
  AppendName(name, line);
  line += '"';
  for (const char c : text) line += c < ' ' || c == '"' || c == '\\' ? '\'' : c;
  line += '"';
}

void AppendField(std::string_view name, uint64_t number, std::string& line) {
  if (number == 0) return;
  AppendName(name, line);
  char digits[20];
  line.append(digits, std::to_chars(digits, std::end(digits), number).ptr - digits);
}

void AppendCall(const CallRecord& record, std::string& line) {
  AppendField("caller", record.caller, line);
  AppendField("listener", record.listener, line);
  AppendField("method", record.method->name(), line);
  AppendField("status", absl::StatusCodeToStringView(record.status.code()), line);
  AppendField("error", record.status.message(), line);
  AppendField("failed_items", record.item_errors.size(), line);
  line += ",\"uses\":[";
  for (const Usage& usage : record.usages) {
    if (line.back() != '[') line += ',';
    line.append("{\"operation\":\"").append(OperationName(usage.operation)) += '"';
    AppendField("profile", usage.profile, line);
    AppendField("key", usage.key, line);
    AppendField("key_version", usage.key_version, line);
    AppendField("values", usage.values, line);
    AppendField("bytes", usage.bytes, line);
    AppendField("failures", usage.failures, line);
    line += usage.is_denied ? ",\"denied\":true}" : "}";
  }
  line += "]}\n";
}

}  // namespace

absl::StatusOr<std::unique_ptr<AuditLog>> AuditLog::Open(const std::string& path) {
  RIFFLE_ASSIGN_OR_RETURN(File file, OpenFile(path));
  return std::unique_ptr<AuditLog>(new AuditLog(path, std::move(file)));
}

AuditLog::AuditLog(std::string path, File file)
    : path_(std::move(path)), file_(std::move(file)), writer_(&AuditLog::WriteUntilStopped, this) {}

AuditLog::~AuditLog() {
  {
    const MutexLock lock(mutex_);
    is_stopping_ = true;
  }
  stop_requested_.notify_one();
  writer_.join();
}

absl::Status AuditLog::CheckReady() const {
  if (unwritten_bytes_ < kMaxUnwrittenBytes) return absl::OkStatus();
  return absl::UnavailableError("the audit log cannot be written");
}

void AuditLog::Observe(const CallRecord& record) {
  // Calls that were under way still get their lines; a flood of refusals does not.
  if (unwritten_bytes_ >= kMaxUnwrittenBytes && record.usages.empty()) return;
  const MutexLock lock(mutex_);
  const size_t start = lines_.size();
  StartLine();
  AppendCall(record, lines_);
  unwritten_bytes_ += lines_.size() - start;
}

void AuditLog::StartLine() {
  const auto now = std::chrono::system_clock::now();
  const auto second = std::chrono::floor<std::chrono::seconds>(now);
  if (std::exchange(second_, second) != second) {
    line_start_ = absl::FormatTime("{\"time\":\"%Y-%m-%dT%H:%M:%S.", absl::FromChrono(second),
                                   absl::UTCTimeZone());
  }
  lines_ += line_start_;
  const int64_t ms = (now - second) / std::chrono::milliseconds(1);
  for (const int place : {100, 10, 1}) lines_ += static_cast<char>('0' + ms / place % 10);
  lines_ += "Z\"";
}

void AuditLog::WriteUntilStopped() {
  std::string waiting;
  for (bool is_last = false; !is_last;) {
    {
      const MutexLock lock(mutex_);
      if (!is_stopping_) stop_requested_.wait_for(mutex_, kWriteInterval);
      is_last = is_stopping_;
      waiting += lines_;
      lines_.clear();
    }
    const absl::Status status = Write(waiting);
    failures_ += status.ok() ? 0 : 1;
    LOG_IF_EVERY_N_SEC(ERROR, !status.ok(), 10) << "audit log: " << status.message();
  }
}

// Leaves in `lines` what it could not write.
absl::Status AuditLog::Write(std::string& lines) {
  absl::Status status;
  if (wants_reopen_.exchange(false)) {
    absl::StatusOr<File> file = OpenFile(path_);
    status = file.status();
    if (file.ok()) file_.emplace(*std::move(file));
  }
  while (!lines.empty()) {
    const ssize_t written = write(file_->descriptor(), lines.data(), lines.size());
    if (written < 0) return LastFileError("write", path_);
    lines.erase(0, written);
    unwritten_bytes_ -= written;
  }
  return status;
}

}  // namespace riffle::server
