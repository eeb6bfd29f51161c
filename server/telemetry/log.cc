#include "server/telemetry/log.h"

#include <unistd.h>

#include "absl/log/globals.h"
#include "absl/log/log_sink_registry.h"

namespace riffle::server {

constexpr size_t kMaxWaitingBytes = 256 << 10;

Log::Log()
    : libraries_level_(absl::MinLogLevel()),
      writer_(File(dup(STDERR_FILENO), "standard error"), {}, [](const absl::Status&) {}) {
  absl::AddLogSink(this);
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfo);
}

Log::~Log() {
  absl::RemoveLogSink(this);
  writer_.Flush(std::chrono::seconds(1));
}

void Log::Write(std::string_view line) {
  if (writer_.waiting_bytes() < kMaxWaitingBytes) writer_.Append(line);
}

void Log::Send(const absl::LogEntry& entry) {
  const bool is_own = entry.source_filename().starts_with("server/");
  if (is_own || entry.log_severity() >= libraries_level_) {
    Write(entry.text_message_with_prefix_and_newline());
  }
}

}  // namespace riffle::server
