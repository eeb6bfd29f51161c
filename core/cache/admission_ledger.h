#ifndef RIFFLE_CORE_CACHE_ADMISSION_LEDGER_H_
#define RIFFLE_CORE_CACHE_ADMISSION_LEDGER_H_

#include <algorithm>
#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cache/cache_spec.h"

namespace riffle {

// What permutations without a cache have spent on scans, in a fixed space. When it
// is full, every account loses the median, and those left with nothing go (the
// heavy-hitters method of Misra and Gries). So a flood of one-off tweaks erases
// itself, and not the regulars. Not thread-safe.
class AdmissionLedger {
 public:
  static constexpr size_t kMaxAccounts = 8192;

  double Spent(const CacheName& name) const {
    const auto found = spent_.find(name);
    return found == spent_.end() ? 0 : found->second;
  }

  void Charge(const CacheName& name, double ns) {
    spent_[name] += ns;
    if (spent_.size() < kMaxAccounts) return;
    std::vector<double> amounts;
    amounts.reserve(spent_.size());
    for (const auto& [account, amount] : spent_) amounts.push_back(amount);
    std::ranges::nth_element(amounts, amounts.begin() + kMaxAccounts / 2);
    for (auto& [account, amount] : spent_) amount -= amounts[kMaxAccounts / 2];
    absl::erase_if(spent_, [](const auto& account) { return account.second <= 0; });
  }

  void Forget(const CacheName& name) { spent_.erase(name); }

 private:
  absl::flat_hash_map<CacheName, double> spent_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_ADMISSION_LEDGER_H_
