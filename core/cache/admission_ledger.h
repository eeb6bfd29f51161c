#ifndef RIFFLE_CORE_CACHE_ADMISSION_LEDGER_H_
#define RIFFLE_CORE_CACHE_ADMISSION_LEDGER_H_

#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/cache/cache_spec.h"

namespace riffle {

// What permutations without a cache have spent on scans. Its size is fixed: it
// forgets one after kGeneration to twice as many others have been charged since.
// Not thread-safe.
class AdmissionLedger {
 public:
  static constexpr size_t kGeneration = 7000;

  double Spent(const CacheName& name) const {
    if (const auto found = recent_.find(name); found != recent_.end()) return found->second;
    const auto found = older_.find(name);
    return found == older_.end() ? 0 : found->second;
  }

  void Charge(const CacheName& name, double ns) {
    const double total = Spent(name) + ns;
    if (recent_.size() == kGeneration) older_ = std::exchange(recent_, {});
    recent_[name] = total;
  }

  void Forget(const CacheName& name) {
    recent_.erase(name);
    older_.erase(name);
  }

 private:
  absl::flat_hash_map<CacheName, double> recent_;
  absl::flat_hash_map<CacheName, double> older_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_ADMISSION_LEDGER_H_
