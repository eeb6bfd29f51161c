#ifndef RIFFLE_SERVER_TELEMETRY_LOG_H_
#define RIFFLE_SERVER_TELEMETRY_LOG_H_

#include <string_view>

#include "absl/base/log_severity.h"
#include "absl/log/log_sink.h"
#include "server/telemetry/line_writer.h"

namespace riffle::server {

// While it lives, the process's log goes to standard error without ever blocking the
// thread that logs. If that is not being read, lines are dropped.
class Log final : private absl::LogSink {
 public:
  // It takes the level that gRPC has set from GRPC_VERBOSITY, and keeps it for the
  // libraries' lines alone.
  Log();
  // It waits briefly for the last lines.
  ~Log() override;

  void Write(std::string_view line);

 private:
  void Send(const absl::LogEntry& entry) override;

  const absl::LogSeverityAtLeast libraries_level_;
  LineWriter writer_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_TELEMETRY_LOG_H_
