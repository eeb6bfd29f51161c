#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_KERNEL_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/dispatch.h"
#include "core/base/constant_time.h"
#include "core/fastprp/constant_time/padding.h"
#include "core/fastprp/kernel.h"

namespace riffle {

// The per-backend half of ApplyInConstantTime.
struct ConstantTimeKernel {
  static constexpr size_t kLanes = 16;

  // A walk takes 1 to kLanes values. It sets overflowed[i], and leaves values[i]
  // as it was, if that value needs more work than `padding` allows.
  using Walk = void(const PermutationView& view, const Padding& padding, uint64_t* values,
                    ct::Mask* overflowed, size_t count, Interrupt);

  Walk* permute;
  Walk* unpermute;
};

RIFFLE_DECLARE_KERNEL(ConstantTimeKernel)

}  // namespace riffle

#endif  // RIFFLE_CORE_FASTPRP_CONSTANT_TIME_KERNEL_H_
