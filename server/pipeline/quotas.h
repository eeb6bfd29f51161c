#ifndef RIFFLE_SERVER_PIPELINE_QUOTAS_H_
#define RIFFLE_SERVER_PIPELINE_QUOTAS_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "core/base/mutex.h"
#include "server/config/policy.h"
#include "server/pipeline/clock.h"

namespace riffle::server {

// A leaky bucket of values and one of bytes for each caller. They go by name, so
// a reload does not refill them. Thread-safe.
class Quotas {
 public:
  struct Amount {
    uint64_t values = 0;
    uint64_t bytes = 0;
  };

  // CheckBurst fails, and says so, if no wait would let `amount` pass. The code is
  // still ResourceExhausted: a client may have merged calls that were each fine.
  static absl::Status CheckBurst(const Caller& caller, Amount amount);

  // Charge takes values and bytes, or else neither and fails with ResourceExhausted.
  absl::Status Charge(const Caller& caller, Amount amount, Time now);
  void Refund(const Caller& caller, Amount amount);

 private:
  struct Used {
    double values = 0;
    double bytes = 0;
    Time as_of;
  };

  Mutex mutex_;
  absl::flat_hash_map<std::string, Used> used_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_QUOTAS_H_
