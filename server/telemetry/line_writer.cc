#include "server/telemetry/line_writer.h"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "core/base/mutex.h"

namespace riffle::server {
namespace {

constexpr auto kRetryInterval = std::chrono::milliseconds(100);

}  // namespace

struct LineWriter::State {
  void Run(File first, std::chrono::milliseconds interval) {
    std::optional<File> file(std::move(first));
    std::string batch;
    size_t written = 0;
    const MutexLock lock(mutex);
    while (!is_closed) {
      if (waiting_bytes == 0) {
        changed.wait(mutex);
        continue;
      }
      mutex.unlock();
      std::this_thread::sleep_for(batch.empty() ? interval : kRetryInterval);
      mutex.lock();
      if (batch.empty()) batch.swap(lines);
      if (replacement.has_value()) file.emplace(*std::exchange(replacement, std::nullopt));
      mutex.unlock();
      const absl::Status status = Write(*file, batch, written);
      mutex.lock();
      if (!status.ok() && !is_closed) on_failure(status);
      changed.notify_all();
    }
  }

  // Empties `batch`, or else leaves in `written` how far it came.
  absl::Status Write(const File& file, std::string& batch, size_t& written) {
    while (written < batch.size()) {
      const ssize_t count = write(file.descriptor(), &batch[written], batch.size() - written);
      if (count < 0) return LastFileError("write", file.name());
      written += count;
      waiting_bytes -= count;
    }
    batch.clear();
    written = 0;
    return absl::OkStatus();
  }

  std::function<void(const absl::Status&)> on_failure;
  std::atomic<size_t> waiting_bytes = 0;
  Mutex mutex;
  std::condition_variable_any changed;
  std::string lines ABSL_GUARDED_BY(mutex);
  std::optional<File> replacement ABSL_GUARDED_BY(mutex);
  bool is_closed ABSL_GUARDED_BY(mutex) = false;
};

LineWriter::LineWriter(File file, std::chrono::milliseconds interval,
                       std::function<void(const absl::Status&)> on_failure)
    : state_(std::make_shared<State>(std::move(on_failure))) {
  std::thread(&State::Run, state_, std::move(file), interval).detach();
}

LineWriter::~LineWriter() {
  const MutexLock lock(state_->mutex);
  state_->is_closed = true;
  state_->changed.notify_all();
}

void LineWriter::Append(std::string_view lines) {
  const MutexLock lock(state_->mutex);
  state_->lines += lines;
  if (state_->waiting_bytes.fetch_add(lines.size()) == 0) state_->changed.notify_all();
}

size_t LineWriter::waiting_bytes() const { return state_->waiting_bytes; }

void LineWriter::Replace(File file) {
  const MutexLock lock(state_->mutex);
  state_->replacement.emplace(std::move(file));
}

bool LineWriter::Flush(std::chrono::milliseconds timeout) {
  const MutexLock lock(state_->mutex);
  return state_->changed.wait_for(state_->mutex, timeout, [this] { return waiting_bytes() == 0; });
}

}  // namespace riffle::server
