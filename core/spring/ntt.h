// From the values of an element of Z_257[X]/(X^128 + 1) to its rounded
// coefficients (the paper's section 5.2).
//
// With v_j the value at 3^(2j+1), coefficient i is the sum of v_j 3^(-(2j+1)i) / 128.
// Write j = 8a + b and i = c + 16d. As 3^-16 is 32, that power of 3 is
//
//     2^(5ac)   3^(-(2b+1)c)   4^(5bd)   32^d.
//
// So the work is a transform of size 16 over a, a twiddle, a transform of size 8
// over b, and a twist. The transforms multiply by powers of 2 alone, and the order
// of their inputs supplies the 5s. Each runs down an array of vectors, with eight
// columns side by side in the lanes.
//
// Numbers are reduced only where a lane would overflow. The lane type is a template
// parameter so that ntt_test.cc can prove that with intervals.

#ifndef RIFFLE_CORE_SPRING_NTT_H_
#define RIFFLE_CORE_SPRING_NTT_H_

#include "core/spring/lanes.h"

namespace RIFFLE_SPRING_NAMESPACE {

// Returns the j of the value that belongs in one lane of one of the 16 inputs.
// 13 and 5 are the inverses of 5, modulo 16 and 8.
RIFFLE_INLINE constexpr size_t ValueIndex(size_t vector, size_t lane) {
  return 8 * (13 * vector % 16) + 5 * lane % 8;
}

// Constants w, and w / 257 modulo 2^16.
struct Multiplier {
  Factors plain;
  Factors over_modulus;
};

// Constants w / 257 modulo 1, to 32 binary places.
struct Fraction {
  Factors high;
  Factors low;
};

struct NttConstants {
  Factors modulus;
  Multiplier twiddles[16];
  Fraction twists[8];
};

consteval NttConstants MakeNttConstants() {
  constexpr int kLogOf128 = 80;
  constexpr int kInverseOfModulus = -255;
  NttConstants constants{};
  for (size_t lane = 0; lane < 8 * kBlocksPerVector; ++lane) {
    constants.modulus.lane[lane] = 257;
    const int b = static_cast<int>(ValueIndex(0, lane));
    for (int c = 0; c < 16; ++c) {
      const int twiddle = PowerOfThree(-(2 * b + 1) * c - kLogOf128);
      constants.twiddles[c].plain.lane[lane] = static_cast<int16_t>(twiddle);
      constants.twiddles[c].over_modulus.lane[lane] =
          static_cast<int16_t>(twiddle * kInverseOfModulus);
    }
    for (int d = 0; d < 8; ++d) {
      const int64_t fraction = (int64_t{PowerOfThree(-16 * d)} << 32) / 257;
      const auto low = static_cast<int16_t>(fraction);
      constants.twists[d].low.lane[lane] = low;
      constants.twists[d].high.lane[lane] = static_cast<int16_t>((fraction - low) >> 16);
    }
  }
  return constants;
}

inline constexpr NttConstants kNtt = MakeNttConstants();

// Montgomery's product, of any x. 2^16 is 1 modulo 257, so it leaves no factor behind.
template <typename L>
RIFFLE_INLINE L Multiply(L x, const Multiplier& w) {
  return MultiplyHigh(x, w.plain) - MultiplyHigh(MultiplyLow(x, w.over_modulus), kNtt.modulus);
}

// Returns x 2^shift modulo 257, for a shift below 8.
template <typename L>
RIFFLE_INLINE L ShiftAndReduce(L x, int shift) {
  if (shift == 0) return x;
  return shift < 7 ? Reduce(x, shift) : Reduce(Reduce(x, 4), 3);
}

// Sets out[k] to the sum over n < N of in[n kStride] 2^(16nk/N).
template <int N, int kStride = 1, typename L>
RIFFLE_INLINE void Transform(const L* in, L* out) {
  if constexpr (N == 1) {
    out[0] = in[0];
  } else {
    Transform<N / 2, 2 * kStride>(in, out);
    Transform<N / 2, 2 * kStride>(in + kStride, out + N / 2);
    RIFFLE_UNROLL
    for (int k = 0; k < N / 2; ++k) {
      // Only up to size 4 is there room for a plain shift.
      const L odd =
          N <= 4 ? out[N / 2 + k] << 16 / N * k : ShiftAndReduce(out[N / 2 + k], 16 / N * k);
      out[N / 2 + k] = out[k] - odd;
      out[k] = out[k] + odd;
    }
  }
}

// Transposes each block's square of N vectors by N lanes.
template <size_t N, typename L>
RIFFLE_INLINE void Transpose(L (&rows)[N]) {
  RIFFLE_UNROLL
  for (size_t round = 1; round < N; round *= 2) {
    L mixed[N];
    RIFFLE_UNROLL
    for (size_t i = 0; i < N / 2; ++i) {
      mixed[2 * i] = InterleaveLow(rows[i], rows[N / 2 + i]);
      mixed[2 * i + 1] = InterleaveHigh(rows[i], rows[N / 2 + i]);
    }
    RIFFLE_UNROLL
    for (size_t i = 0; i < N; ++i) rows[i] = mixed[i];
  }
}

// Takes values from -255 to 255, in the order of ValueIndex. Lane n of untwisted[h][d] becomes
// coefficient 16d + 8h + n, but for its twist.
template <typename L>
RIFFLE_INLINE void InverseNtt(const L (&values)[16], L (&untwisted)[2][8]) {
  L columns[16];
  Transform<16>(values, columns);
  RIFFLE_UNROLL
  for (size_t h = 0; h < 2; ++h) {
    L square[8];
    RIFFLE_UNROLL
    for (size_t n = 0; n < 8; ++n) {
      square[n] = Multiply(columns[8 * h + n], kNtt.twiddles[8 * h + n]);
    }
    Transpose(square);
    Transform<8>(square, untwisted[h]);
  }
}

// Returns lanes that are negative where x w modulo 257 is from 65 to 192, for any x.
// That is where x w / 257 modulo 1 is between 1/4 and 3/4. It is never within 63
// units of either in 16 binary places, and is computed here to within 2.
RIFFLE_INLINE Lanes TwistAndRound(Lanes x, const Fraction& w) {
  return MultiplyLow(x, w.high) + MultiplyHigh(x, w.low) + 0x4000;
}

}  // namespace RIFFLE_SPRING_NAMESPACE

#endif  // RIFFLE_CORE_SPRING_NTT_H_
