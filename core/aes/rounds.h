// The part of the vector layer for permutations built from bare AES rounds. It
// is for kernels only; see vector.h. A(x) is an AES round without its key.
//
// Each backend defines:
//
//   FeistelSteps<N>(step)     For i below N, with the FeistelStep that step(i)
//                             returns: *target ^= A(A(source) ^ key). No step
//                             may read another's target.
//   InverseCipher(round_keys) With Decrypt(vecs), which undoes Cipher::Encrypt.
//   LoadLanes(rows, offset)   A Vec whose block i comes from rows[i] + offset.
//   StoreLanes(vec, rows, offset)   The reverse.

#ifndef RIFFLE_CORE_AES_ROUNDS_H_
#define RIFFLE_CORE_AES_ROUNDS_H_

#include "core/aes/vector.h"

namespace riffle::RIFFLE_BACKEND {

struct FeistelStep {
  Vec source;
  Vec key;
  Vec* target;
};

}  // namespace riffle::RIFFLE_BACKEND

// RIFFLE_INLINE for a lambda. It goes after the parameters.
#define RIFFLE_INLINE_LAMBDA __attribute__((always_inline))

#ifdef RIFFLE_BACKEND_PORTABLE
#include "core/aes/rounds_portable.h"
#else
#include "core/aes/rounds_x86.h"
#endif

#endif  // RIFFLE_CORE_AES_ROUNDS_H_
