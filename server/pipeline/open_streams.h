#ifndef RIFFLE_SERVER_PIPELINE_OPEN_STREAMS_H_
#define RIFFLE_SERVER_PIPELINE_OPEN_STREAMS_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace riffle::server {

inline absl::Status ServerIsStopping() { return absl::UnavailableError("the server is stopping"); }

// Counts streams against their limit, and ends those that would hold up a
// shutdown. Thread-safe.
class OpenStreams {
 public:
  // A stream counts while this lives.
  using Permit = std::shared_ptr<const void>;

  explicit OpenStreams(size_t limit) : limit_(limit) {}

  // `end_if_idle` may be empty. It runs under a lock, so it must not drop a permit.
  absl::StatusOr<Permit> Open(std::function<void()> end_if_idle = {}) {
    const std::lock_guard lock(mutex_);
    if (streams_.size() == limit_) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the limit of ", limit_, " open streams is reached (max_streams)"));
    }
    const auto place = streams_.insert(streams_.end(), std::move(end_if_idle));
    return Permit(this, [this, place](const void* /*streams*/) {
      const std::lock_guard closing(mutex_);
      streams_.erase(place);
    });
  }

  // Drain makes each server stream fail before its next response, and ends the
  // token streams that are idle. Call it again for those that fall idle later.
  void Drain() {
    is_draining_ = true;
    const std::lock_guard lock(mutex_);
    for (const std::function<void()>& end_if_idle : streams_) {
      if (end_if_idle) end_if_idle();
    }
  }
  bool is_draining() const { return is_draining_; }

 private:
  const size_t limit_;
  std::atomic<bool> is_draining_ = false;
  std::mutex mutex_;
  std::list<std::function<void()>> streams_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_OPEN_STREAMS_H_
