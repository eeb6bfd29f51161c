// The steps of AES on eight blocks at once, in logic operations alone, so that
// no address or branch depends on the key or the data. Include vector.h.
//
// The state is eight planes of 16 bytes. Bit b of byte n of plane p is bit p of
// byte n of block b. So each 32-bit lane of a plane is one column of the AES
// matrix, as it is in a block.

#ifndef RIFFLE_CORE_AES_BITSLICED_H_
#define RIFFLE_CORE_AES_BITSLICED_H_

#include <cstddef>
#include <cstdint>

namespace riffle::portable {

// The compiler lowers this to SSE2 or NEON, which every CPU of their kinds has.
using Vec = uint32_t __attribute__((vector_size(16)));
using Planes = Vec[8];

// Turns eight blocks into planes, or planes back into blocks.
RIFFLE_INLINE void Transpose(Planes& v) {
  constexpr uint32_t kLowHalves[] = {0x55555555, 0x33333333, 0x0f0f0f0f};
  RIFFLE_UNROLL
  for (size_t stage = 0; stage < 3; ++stage) {
    const size_t distance = size_t{1} << stage;
    RIFFLE_UNROLL
    for (size_t i = 0; i < 8; ++i) {
      if ((i & distance) != 0) continue;
      const Vec swapped = ((v[i] >> distance) ^ v[i + distance]) & kLowHalves[stage];
      v[i + distance] ^= swapped;
      v[i] ^= swapped << distance;
    }
  }
}

// The 115-gate circuit of Boyar and Peralta, "A new combinational logic
// minimization technique with applications to cryptology", with the paper's
// names for its wires. x0 is the most significant bit.
RIFFLE_INLINE void SubBytes(Planes& v) {
  const Vec x0 = v[7], x1 = v[6], x2 = v[5], x3 = v[4];
  const Vec x4 = v[3], x5 = v[2], x6 = v[1], x7 = v[0];

  // A linear map into the tower field.
  const Vec y14 = x3 ^ x5, y13 = x0 ^ x6, y9 = x0 ^ x3, y8 = x0 ^ x5;
  const Vec t0 = x1 ^ x2, y1 = t0 ^ x7, y4 = y1 ^ x3, y12 = y13 ^ y14;
  const Vec y2 = y1 ^ x0, y5 = y1 ^ x6, y3 = y5 ^ y8, t1 = x4 ^ y12;
  const Vec y15 = t1 ^ x5, y20 = t1 ^ x1, y6 = y15 ^ x7, y10 = y15 ^ t0;
  const Vec y11 = y20 ^ y9, y7 = x7 ^ y11, y17 = y10 ^ y11, y19 = y10 ^ y8;
  const Vec y16 = t0 ^ y11, y21 = y13 ^ y16, y18 = x0 ^ y16;

  // The norm, in GF(16).
  const Vec t2 = y12 & y15, t7 = y13 & y16, t12 = y9 & y11;
  const Vec t14 = (y14 & y17) ^ t12, t16 = (y8 & y10) ^ t12;
  const Vec t21 = (y3 & y6) ^ t2 ^ t14 ^ y20, t22 = (y4 & x7) ^ t2 ^ t16 ^ y19;
  const Vec t23 = (y5 & y1) ^ t7 ^ t14 ^ y21, t24 = (y2 & y7) ^ t7 ^ t16 ^ y18;

  // Its inverse.
  const Vec t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26;
  const Vec t29 = (t25 & t27) ^ t22, t33 = ((t22 ^ t26) & (t23 ^ t24)) ^ t24;
  const Vec t36 = t24 & (t27 ^ t33), t37 = t36 ^ t23 ^ t33;
  const Vec t40 = t25 ^ (t29 & (t27 ^ t36));

  // The products that give the inverse in GF(256).
  const Vec t41 = t40 ^ t37, t42 = t29 ^ t33, t43 = t29 ^ t40, t44 = t33 ^ t37;
  const Vec t45 = t42 ^ t41;
  const Vec z0 = t44 & y15, z1 = t37 & y6, z2 = t33 & x7, z3 = t43 & y16;
  const Vec z4 = t40 & y1, z5 = t29 & y7, z6 = t42 & y11, z7 = t45 & y17;
  const Vec z8 = t41 & y10, z9 = t44 & y12, z10 = t37 & y3, z11 = t33 & y4;
  const Vec z12 = t43 & y13, z13 = t40 & y5, z14 = t29 & y2, z15 = t42 & y9;
  const Vec z16 = t45 & y14, z17 = t41 & y8;

  // The linear map back, merged with the S-box's affine map.
  const Vec t46 = z15 ^ z16, t48 = z5 ^ z13, t49 = z9 ^ z10, t50 = z2 ^ z12;
  const Vec t52 = z7 ^ z8, t53 = z0 ^ z3, t57 = t50 ^ t53, t58 = z4 ^ t46;
  const Vec t59 = z3 ^ z6 ^ z7, t62 = t52 ^ t58, t63 = t49 ^ t58, t64 = z4 ^ t59;
  const Vec t65 = z14 ^ t57 ^ t62, t66 = z1 ^ t63, s3 = t53 ^ t66;
  v[7] = t59 ^ t63;
  v[6] = ~(t64 ^ s3);
  v[5] = ~(z16 ^ z17 ^ t64 ^ t65);
  v[4] = s3;
  v[3] = z2 ^ z5 ^ t66;
  v[2] = z10 ^ z11 ^ t65;
  v[1] = ~(z12 ^ t48 ^ t62);
  v[0] = ~(t48 ^ t46 ^ t57);
}

RIFFLE_INLINE void ShiftRows(Planes& v) {
  RIFFLE_UNROLL
  for (Vec& plane : v) {
    // Rows 2 and 3 move two columns, then rows 1 and 3 move one.
    plane ^= (plane ^ __builtin_shufflevector(plane, plane, 2, 3, 0, 1)) & 0xffff0000;
    plane ^= (plane ^ __builtin_shufflevector(plane, plane, 1, 2, 3, 0)) & 0xff00ff00;
  }
}

// Row r becomes 2 (a[r] + a[r+1]) + a[r+1] + (a[r+2] + a[r+3]).
RIFFLE_INLINE void MixColumns(Planes& v) {
  Planes sums;
  RIFFLE_UNROLL
  for (size_t p = 0; p < 8; ++p) {
    const Vec next_row = (v[p] >> 8) | (v[p] << 24);
    sums[p] = v[p] ^ next_row;
    v[p] = next_row ^ ((sums[p] >> 16) | (sums[p] << 16));
  }
  // Doubling moves each plane up one, and reduces by x^8 = x^4 + x^3 + x + 1.
  RIFFLE_UNROLL
  for (size_t p = 0; p < 8; ++p) v[p] ^= sums[(p + 7) % 8];
  v[1] ^= sums[7];
  v[3] ^= sums[7];
  v[4] ^= sums[7];
}

}  // namespace riffle::portable

#endif  // RIFFLE_CORE_AES_BITSLICED_H_
