#ifndef RIFFLE_BENCH_SIMPIRA_ROUND_LIMIT_H_
#define RIFFLE_BENCH_SIMPIRA_ROUND_LIMIT_H_

#include <cstddef>

#include "core/aes/dispatch.h"

namespace riffle {

struct RoundLimitKernel {
  // Runs AES rounds and nothing else, and returns how many, counted in blocks.
  size_t (*run)();
};

RIFFLE_DECLARE_KERNEL(RoundLimitKernel)

}  // namespace riffle

#endif  // RIFFLE_BENCH_SIMPIRA_ROUND_LIMIT_H_
