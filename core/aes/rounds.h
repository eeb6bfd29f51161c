// The part of the vector layer for permutations built from bare AES rounds. It
// is for kernels only; see vector.h. A(x) is an AES round without its key, and
// a row is a pointer to consecutive blocks.
//
// Each backend defines:
//
//   FeistelSteps<N>(step_at, after)   For i below N, with the FeistelStep that
//                             step_at(i) returns: *target ^= A(A(source) ^ key),
//                             then after(i). No step may read another's target.
//   kFeistelChains            How many independent steps keep the AES units busy.
//   kRegisterVecs             How many Vecs can stay in registers across steps.
//   LoadLanes(rows, offset)   A Vec whose block i comes from rows[i] + offset.
//   StoreLanes(vec, rows, offset)   The reverse.
//   StoreLanes(first, second, rows, offset)   The same for two blocks of each row.
//   ReverseLanes(vec)         Its blocks in the opposite order.
//   RowCipher<rounds, direction>(round_keys)   With Apply(rows), which encrypts or
//                             decrypts the first block of kPipelineBlocks rows in
//                             place. It loads all before it stores any.

#ifndef RIFFLE_CORE_AES_ROUNDS_H_
#define RIFFLE_CORE_AES_ROUNDS_H_

#include "core/aes/vector.h"

// RIFFLE_INLINE for a lambda. It goes after the parameters.
#define RIFFLE_INLINE_LAMBDA __attribute__((always_inline))

// Unrolled and inlined, a sanitizer's checks would take minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#undef RIFFLE_INLINE
#define RIFFLE_INLINE inline
#undef RIFFLE_UNROLL
#define RIFFLE_UNROLL
#endif

namespace riffle::RIFFLE_BACKEND {

struct FeistelStep {
  Vec source;
  Vec key;
  Vec* target;
};

// Stores `vec` in `slot`, and makes the next read of `slot` a real load.
//
// A Feistel network that fills the AES units outgrows 16 registers. Left alone,
// the compiler spills values that the next step is waiting for. A source is not
// needed again until it is a target, so a kernel parks those instead.
RIFFLE_INLINE void Park(Vec vec, Vec& slot) {
  slot = vec;
  asm volatile("" : "+m"(slot));
}

// Returns `pointer`, so that what it points to is loaded where it is used. The
// compiler would otherwise hoist constants out of a loop, only to spill them.
template <typename T>
RIFFLE_INLINE const T* Unhoisted(const T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

// A Vec has one lane, except with VAES.
#ifndef RIFFLE_BACKEND_VAES
RIFFLE_INLINE Vec LoadLanes(const uint8_t* const* rows, size_t offset) {
  return LoadVec(rows[0] + offset);
}
RIFFLE_INLINE void StoreLanes(Vec vec, uint8_t* const* rows, size_t offset) {
  StoreVec(vec, rows[0] + offset);
}
RIFFLE_INLINE void StoreLanes(Vec first, Vec second, uint8_t* const* rows, size_t offset) {
  StoreLanes(first, rows, offset);
  StoreLanes(second, rows, offset + kAesBlockBytes);
}
RIFFLE_INLINE Vec ReverseLanes(Vec vec) { return vec; }
#endif

}  // namespace riffle::RIFFLE_BACKEND

#if defined(RIFFLE_BACKEND_PORTABLE)
#include "core/aes/rounds_portable.h"
#elif defined(RIFFLE_BACKEND_ARMV8)
#include "core/aes/rounds_arm.h"
#else
#include "core/aes/rounds_x86.h"
#endif

#endif  // RIFFLE_CORE_AES_ROUNDS_H_
