#ifndef RIFFLE_SERVER_SERVICE_QUOTAS_H_
#define RIFFLE_SERVER_SERVICE_QUOTAS_H_

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "server/config/policy.h"

namespace riffle::server {

// A leaky bucket of values and one of bytes for each caller. They go by name, so
// a reload does not refill them. Thread-safe.
class Quotas {
 public:
  // Charge takes both amounts, or else neither and fails with ResourceExhausted.
  absl::Status Charge(const Caller& caller, uint64_t values, uint64_t bytes);

 private:
  struct Used {
    double values = 0;
    double bytes = 0;
    std::chrono::steady_clock::time_point as_of;
  };

  std::mutex mutex_;
  absl::flat_hash_map<std::string, Used> used_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_SERVICE_QUOTAS_H_
