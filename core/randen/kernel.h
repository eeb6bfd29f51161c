#ifndef RIFFLE_CORE_RANDEN_KERNEL_H_
#define RIFFLE_CORE_RANDEN_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/dispatch.h"
#include "core/randen/state.h"

namespace riffle {

// The per-backend half of class Randen, which documents Generate.
struct RandenKernel {
  void (*generate)(const RandenKeys& keys, RandenState& state, size_t count, uint8_t* out);
  void (*generate_pair)(const RandenKeys& keys, RandenPair& pair, size_t count, uint8_t* out);
};

RIFFLE_DECLARE_KERNEL(RandenKernel)

}  // namespace riffle

#endif  // RIFFLE_CORE_RANDEN_KERNEL_H_
