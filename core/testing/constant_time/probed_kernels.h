// Copies of both modes' VAES kernels that report every AES block and every load
// and store. They are built from the same source files as the real ones.

#ifndef RIFFLE_CORE_TESTING_CONSTANT_TIME_PROBED_KERNELS_H_
#define RIFFLE_CORE_TESTING_CONSTANT_TIME_PROBED_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/constant_time/kernel.h"
#include "core/fastprp/kernel.h"

namespace riffle::probed {

// The test defines these.
void OnAesBlocks(size_t count);
void OnAccess(const void* address, size_t bytes);

extern const ConstantTimeKernel kConstantTimeKernel;

uint64_t PermuteInFastMode(const PermutationView& view, uint64_t value);

}  // namespace riffle::probed

#endif  // RIFFLE_CORE_TESTING_CONSTANT_TIME_PROBED_KERNELS_H_
