#ifndef RIFFLE_CORE_CACHE_MEMORY_ACCOUNT_H_
#define RIFFLE_CORE_CACHE_MEMORY_ACCOUNT_H_

#include <atomic>
#include <cstddef>
#include <memory>

namespace riffle {

// Counts memory against a budget. Memory is reserved before it is allocated, and
// counts until its last user lets go, so the total is never an underestimate.
// Thread-safe. It must outlive its reservations.
class MemoryAccount {
 public:
  // The bytes return to the account when the last copy is destroyed.
  using Reservation = std::shared_ptr<const void>;

  // Reserve returns null if `bytes` more would exceed the budget.
  Reservation Reserve(size_t bytes) {
    size_t used = used_;
    do {
      if (used + bytes > budget_) return nullptr;
    } while (!used_.compare_exchange_weak(used, used + bytes));
    return {this, [this, bytes](const void* /*account*/) { used_ -= bytes; }};
  }

  size_t used() const { return used_; }
  size_t budget() const { return budget_; }
  // A budget below used() only stops new reservations.
  void set_budget(size_t bytes) { budget_ = bytes; }

 private:
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> budget_ = 0;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_MEMORY_ACCOUNT_H_
