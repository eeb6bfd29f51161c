#ifndef RIFFLE_SERVER_CACHE_PRF_KEYS_H_
#define RIFFLE_SERVER_CACHE_PRF_KEYS_H_

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <tuple>

#include "absl/status/statusor.h"
#include "core/base/mutex.h"
#include "core/cache/memory_account.h"
#include "core/keys/keyring.h"
#include "core/spring/prf.h"

namespace riffle::server {

// The most recently used expanded SPRING keys, counted in the caches' budget.
// With no room, a key is expanded for each call. Thread-safe.
class PrfKeys {
 public:
  explicit PrfKeys(MemoryAccount& account) : account_(account) {}

  // `key` is a master key. A name and number always stand for the same secret.
  absl::StatusOr<std::shared_ptr<const Prf>> Get(const KeyVersion& key, SpringVariant variant,
                                                 PrfUse use);

  // Trim wipes the keys of versions that `keyring` disables, and the least
  // recently used ones while they take over a quarter of the budget.
  void Trim(const Keyring& keyring);

 private:
  using Id = std::tuple<std::string, uint32_t, SpringVariant, PrfUse>;
  struct Entry {
    Id id;
    std::shared_ptr<const Prf> prf;
  };

  void TrimToBudget() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  MemoryAccount& account_;
  Mutex mutex_;
  // Most recently used first.
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CACHE_PRF_KEYS_H_
