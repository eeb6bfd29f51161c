#ifndef RIFFLE_CORE_TOKEN_ALLOWANCE_H_
#define RIFFLE_CORE_TOKEN_ALLOWANCE_H_

#include <cstddef>
#include <optional>

#include "absl/status/status.h"
#include "core/base/cancellation.h"
#include "core/cache/waiter.h"

namespace riffle {

// How long a thread may be kept busy.
enum class Effort {
  kQuick,  // Half a millisecond: fit for an RPC thread.
  kBulk,   // Many cheap steps.
  kCold,   // Anything, such as a cache build or a long scan.
};

// Lets work that finds out its cost as it goes start on any thread. The work
// announces each step before taking it. If a step is too costly, the work
// returns the error and can be run again, with more effort, from where it stopped.
class Allowance {
 public:
  static constexpr double kQuickNs = 500e3;

  // `cancel` must outlive the allowance. `quick_ns` is how much work counts as quick.
  explicit Allowance(Effort effort = Effort::kCold, CancelCheck cancel = NeverCancel,
                     double quick_ns = kQuickNs, Waiter waiter = WaitInPlace)
      : effort_(effort), cancel_(cancel), quick_ns_(quick_ns), waiter_(waiter) {}

  // Spend announces `count` steps of about `each_ns`. It fails if they need more
  // effort, which sets needed(), or if the work was cancelled.
  absl::Status Spend(double each_ns, size_t count = 1) {
    const double total = spent_ns_ + each_ns * static_cast<double>(count);
    const Effort needed = each_ns > kColdStepNs || total > kBulkNs ? Effort::kCold
                          : total > quick_ns_                      ? Effort::kBulk
                                                                   : Effort::kQuick;
    if (needed > effort_) {
      needed_ = needed;
      return absl::AbortedError("the work needs another thread");
    }
    spent_ns_ = total;
    if (total < next_poll_ns_) return absl::OkStatus();
    next_poll_ns_ = total + kPollNs;
    return cancel_();
  }

  std::optional<Effort> needed() const { return needed_; }
  // For use inside a long step.
  CancelCheck cancel() const { return cancel_; }
  Waiter waiter() const { return waiter_; }

 private:
  static constexpr double kPollNs = 100e3;
  static constexpr double kColdStepNs = 400e3;
  static constexpr double kBulkNs = 1e9;

  Effort effort_;
  CancelCheck cancel_;
  double quick_ns_;
  Waiter waiter_;
  double spent_ns_ = 0;
  double next_poll_ns_ = kQuickNs;
  std::optional<Effort> needed_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_TOKEN_ALLOWANCE_H_
