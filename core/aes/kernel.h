#ifndef RIFFLE_CORE_AES_KERNEL_H_
#define RIFFLE_CORE_AES_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/dispatch.h"
#include "core/aes/round_keys.h"

namespace riffle {

// The per-backend half of class Aes, which documents each function.
struct AesKernel {
  void (*expand_key)(const uint8_t* key, size_t key_bytes, RoundKeys& out);
  void (*encrypt)(const RoundKeys& keys, uint8_t* blocks, size_t count);
  void (*keystream)(const RoundKeys& keys, uint64_t first, uint8_t* blocks, size_t count);
};

RIFFLE_DECLARE_KERNEL(AesKernel)

}  // namespace riffle

#endif  // RIFFLE_CORE_AES_KERNEL_H_
