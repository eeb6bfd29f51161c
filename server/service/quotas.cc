#include "server/service/quotas.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace riffle::server {

absl::Status Quotas::Charge(const Caller& caller, uint64_t values, uint64_t bytes) {
  const Quota& quota = caller.quota;
  if (!quota.values_per_second.has_value() && !quota.bytes_per_second.has_value()) {
    return absl::OkStatus();
  }
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  Used used = used_[caller.name];
  const double seconds = std::chrono::duration<double>(now - used.as_of).count();
  const auto add = [&](std::string_view unit, std::optional<uint64_t> rate, uint64_t amount,
                       double& level) {
    if (!rate.has_value()) return absl::OkStatus();
    const double burst = static_cast<double>(*rate) * quota.burst_seconds;
    level =
        std::max(0.0, level - seconds * static_cast<double>(*rate)) + static_cast<double>(amount);
    if (level <= burst) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat(
        "caller ", caller.name, " is over its quota of ", *rate, " ", unit, " a second",
        static_cast<double>(amount) > burst ? "; this call alone is more than its burst" : ""));
  };
  RIFFLE_RETURN_IF_ERROR(add("values", quota.values_per_second, values, used.values));
  RIFFLE_RETURN_IF_ERROR(add("bytes", quota.bytes_per_second, bytes, used.bytes));
  used.as_of = now;
  used_[caller.name] = used;
  return absl::OkStatus();
}

}  // namespace riffle::server
