#ifndef RIFFLE_SERVER_TELEMETRY_LINE_WRITER_H_
#define RIFFLE_SERVER_TELEMETRY_LINE_WRITER_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/file.h"

namespace riffle::server {

// Writes lines to a file from a thread of its own, so that a full pipe or a slow disk
// holds up nothing else. Lines that cannot be written wait in memory, and are tried
// again. Thread-safe.
class LineWriter {
 public:
  // It gathers lines for `interval` before each write. `on_failure` runs on its thread.
  LineWriter(File file, std::chrono::milliseconds interval,
             std::function<void(const absl::Status&)> on_failure);
  // It does not wait for a write that is stuck.
  ~LineWriter();

  // Append has no limit, so its caller must look at waiting_bytes().
  void Append(std::string_view lines);
  size_t waiting_bytes() const;

  // Replace takes effect before the next write.
  void Replace(File file);
  // Flush returns whether every line was written within `timeout`.
  bool Flush(std::chrono::milliseconds timeout);

 private:
  struct State;

  // Shared with the thread, which may outlive this.
  const std::shared_ptr<State> state_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_TELEMETRY_LINE_WRITER_H_
