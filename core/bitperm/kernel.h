#ifndef RIFFLE_CORE_BITPERM_KERNEL_H_
#define RIFFLE_CORE_BITPERM_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/dispatch.h"
#include "core/bitperm/plan.h"

namespace riffle {

// The per-backend half of core/bitperm.
struct BitpermKernel {
  // The ways to run a plan. One is null if the backend or the strategy lacks it.
  struct Runners {
    uint64_t (*word)(const bitperm::Plan& plan, uint64_t word);
    bitperm::Lane (*lane)(const bitperm::Plan& plan, bitperm::Lane lane);
    void (*array)(const bitperm::Plan& plan, const void* in, void* out, size_t bytes);
  };

  // program.h documents these. Their operands have no bits above `width`.
  uint64_t (*grp)(uint64_t source, uint64_t control);
  uint64_t (*cross)(int width, int m1, int m2, uint64_t source, uint64_t control);
  uint64_t (*omflip)(int width, int c, uint64_t source, uint64_t control);

  Runners runners[bitperm::kStrategyCount];  // In the order of Strategy.
};

RIFFLE_DECLARE_KERNEL(BitpermKernel)

// For CPUs that have AVX2 but not VAES.
RIFFLE_DECLARE_COPY(avx2, BitpermKernel)

}  // namespace riffle

#endif  // RIFFLE_CORE_BITPERM_KERNEL_H_
