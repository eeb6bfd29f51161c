// The vector layer that kernels are written against.
//
// A kernel is a source file that riffle_kernel_library compiles once for each
// backend, with that backend's instructions enabled. All of its code must be in
// namespace riffle::RIFFLE_BACKEND, and it should include little else: an
// inline function built here could replace the copy that other CPUs call.
//
// Each backend defines:
//
//   Vec                  kBlocksPerVec AES blocks.
//   kPipelineVecs        How many independent Vecs keep the AES units busy.
//   LoadVec, StoreVec    Unaligned access to a whole Vec.
//   LoadBlock, StoreBlock   The same for a Vec's first block alone.
//   CounterVec(i)        Blocks i, i + 1, ... as 16-byte little-endian numbers,
//                        modulo 2^64.
//   NextCounterVec(v)    The CounterVec that follows v.
//   SubWord(w)           The S-box on each byte of a word.
//   Cipher(round_keys)   With Encrypt(vecs, side_work), which encrypts up to
//                        kPipelineVecs Vecs in place and meanwhile calls
//                        side_work(0) to side_work(kSideSteps - 1).

#ifndef RIFFLE_CORE_AES_VECTOR_H_
#define RIFFLE_CORE_AES_VECTOR_H_

#include <bit>
#include <cstddef>

#include "core/aes/round_keys.h"

static_assert(std::endian::native == std::endian::little);

// Arrays of Vecs stay in registers only if every loop over them is unrolled and
// every function that takes them is inlined.
#define RIFFLE_INLINE inline __attribute__((always_inline))
#define RIFFLE_UNROLL _Pragma("GCC unroll 48")

namespace riffle::RIFFLE_BACKEND {

inline constexpr size_t kSideSteps = 8;

struct NoSideWork {
  void operator()(size_t /*step*/) const {}
};

// Returns `vector`, about which the compiler then knows nothing. Being volatile,
// this also keeps instructions in the order that they were written: the compiler
// would finish one vector's chain of operations before it started the next.
template <typename Vector>
RIFFLE_INLINE Vector Opaque(Vector vector) {
#if defined(RIFFLE_BACKEND_ARMV8)
  asm volatile("" : "+w"(vector));
#elif !defined(RIFFLE_BACKEND_PORTABLE)
  asm volatile("" : "+x"(vector));
#endif
  return vector;
}

}  // namespace riffle::RIFFLE_BACKEND

#if defined(RIFFLE_BACKEND_PORTABLE)
#include "core/aes/vector_portable.h"
#elif defined(RIFFLE_BACKEND_ARMV8)
#include "core/aes/vector_arm.h"
#else
#include "core/aes/vector_x86.h"
#endif

namespace riffle::RIFFLE_BACKEND {

inline constexpr size_t kPipelineBlocks = kPipelineVecs * kBlocksPerVec;

// Fills `vecs` from `counter` onwards, and moves `counter` past them.
template <size_t N>
RIFFLE_INLINE void TakeCounters(Vec& counter, Vec (&vecs)[N]) {
  RIFFLE_UNROLL
  for (Vec& vec : vecs) {
    vec = counter;
    counter = NextCounterVec(counter);
  }
}

template <size_t N>
RIFFLE_INLINE void StoreVecs(const Vec (&vecs)[N], void* out) {
  RIFFLE_UNROLL
  for (size_t i = 0; i < N; ++i) StoreVec(vecs[i], static_cast<char*>(out) + i * sizeof(Vec));
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_AES_VECTOR_H_
