#ifndef RIFFLE_SERVER_PIPELINE_PROBES_H_
#define RIFFLE_SERVER_PIPELINE_PROBES_H_

#include <cstddef>
#include <list>
#include <memory>

#include "core/base/mutex.h"
#include "server/pipeline/transport.h"

namespace riffle::server {

// The health checks in progress. Anyone can make one, and none may be refused, so a new
// one cancels the oldest when there are too many. Thread-safe.
class Probes {
 public:
  static constexpr size_t kMost = 64;

  // `transport` must outlive the result, which keeps it on the list.
  std::shared_ptr<const void> Add(Transport& transport) {
    const MutexLock lock(mutex_);
    if (transports_.size() == kMost) {
      transports_.front()->Cancel();
      transports_.pop_front();
    }
    transports_.push_back(&transport);
    return {&transport, [this](Transport* ended) {
              const MutexLock ending(mutex_);
              transports_.remove(ended);
            }};
  }

 private:
  Mutex mutex_;
  std::list<Transport*> transports_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_PROBES_H_
