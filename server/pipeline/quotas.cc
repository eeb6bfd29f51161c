#include "server/pipeline/quotas.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace riffle::server {
namespace {

double BurstOf(const Quota& quota, uint64_t rate) {
  return static_cast<double>(rate) * quota.burst_seconds;
}

}  // namespace

absl::Status Quotas::CheckBurst(const Caller& caller, Amount amount) {
  const Quota& quota = caller.quota;
  const auto check = [&](std::string_view unit, std::optional<uint64_t> rate, uint64_t count) {
    if (!rate.has_value() || static_cast<double>(count) <= BurstOf(quota, *rate)) {
      return absl::OkStatus();
    }
    return absl::ResourceExhaustedError(absl::StrCat(
        "caller ", caller.name, " has a quota of ", *rate, " ", unit, " a second, and ", count,
        " at once are more than it can save up in ", quota.burst_seconds, " (burst_seconds)"));
  };
  RIFFLE_RETURN_IF_ERROR(check("values", quota.values_per_second, amount.values));
  return check("bytes", quota.bytes_per_second, amount.bytes);
}

absl::Status Quotas::Charge(const Caller& caller, Amount amount, Time now) {
  const Quota& quota = caller.quota;
  if (!quota.values_per_second.has_value() && !quota.bytes_per_second.has_value()) {
    return absl::OkStatus();
  }
  const MutexLock lock(mutex_);
  Used used = used_[caller.name];
  // Another thread may have read the clock later, and come here sooner.
  now = std::max(now, used.as_of);
  const double seconds = std::chrono::duration<double>(now - used.as_of).count();
  const auto add = [&](std::string_view unit, std::optional<uint64_t> rate, uint64_t count,
                       double& level) {
    if (!rate.has_value()) return absl::OkStatus();
    level =
        std::max(0.0, level - seconds * static_cast<double>(*rate)) + static_cast<double>(count);
    if (level <= BurstOf(quota, *rate)) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat(
        "caller ", caller.name, " is over its quota of ", *rate, " ", unit, " a second"));
  };
  RIFFLE_RETURN_IF_ERROR(add("values", quota.values_per_second, amount.values, used.values));
  RIFFLE_RETURN_IF_ERROR(add("bytes", quota.bytes_per_second, amount.bytes, used.bytes));
  used.as_of = now;
  used_[caller.name] = used;
  return absl::OkStatus();
}

void Quotas::Refund(const Caller& caller, Amount amount) {
  const MutexLock lock(mutex_);
  Used& used = used_[caller.name];
  used.values = std::max(0.0, used.values - static_cast<double>(amount.values));
  used.bytes = std::max(0.0, used.bytes - static_cast<double>(amount.bytes));
}

}  // namespace riffle::server
