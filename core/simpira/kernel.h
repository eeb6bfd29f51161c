#ifndef RIFFLE_CORE_SIMPIRA_KERNEL_H_
#define RIFFLE_CORE_SIMPIRA_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/dispatch.h"
#include "core/aes/round_keys.h"

namespace riffle {

// The per-backend half of Simpira and WideBlockCipher. Each function transforms
// `count` rows in place.
struct SimpiraKernel {
  // Rows of `b` blocks, where `b` is at least 2.
  void (*permute)(size_t b, uint8_t* const* rows, size_t count);
  void (*unpermute)(size_t b, uint8_t* const* rows, size_t count);
  // Rows of one block, through AES with 12 or 14 rounds.
  void (*encrypt)(const RoundKeys& keys, uint8_t* const* rows, size_t count);
  void (*decrypt)(const RoundKeys& keys, uint8_t* const* rows, size_t count);
};

RIFFLE_DECLARE_KERNEL(SimpiraKernel)

}  // namespace riffle

#endif  // RIFFLE_CORE_SIMPIRA_KERNEL_H_
