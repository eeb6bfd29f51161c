#ifndef RIFFLE_CORE_CACHE_WAITER_H_
#define RIFFLE_CORE_CACHE_WAITER_H_

#include "absl/functional/function_ref.h"

namespace riffle {

// A Waiter calls `wait`, which sleeps while another thread builds a cache. One that
// belongs to a pool can lend its turn out meanwhile, since the builder may need it.
using Waiter = void (*)(absl::FunctionRef<void()> wait);

inline void WaitInPlace(absl::FunctionRef<void()> wait) { wait(); }

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_WAITER_H_
