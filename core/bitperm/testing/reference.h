// The paper's definitions, one bit at a time. For tests and benchmarks only.

#ifndef RIFFLE_CORE_BITPERM_TESTING_REFERENCE_H_
#define RIFFLE_CORE_BITPERM_TESTING_REFERENCE_H_

#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"

namespace riffle::bitperm::reference {

// Result subword i is subword sources[i] of the `inputs` subwords of `value`.
inline absl::uint128 Permute(std::span<const int> sources, int inputs, int subword_bits,
                             absl::uint128 value) {
  const absl::uint128 mask = (absl::uint128{1} << subword_bits) - 1;
  absl::uint128 result = 0;
  for (const int source : sources) {
    result = result << subword_bits | (value >> (inputs - 1 - source) * subword_bits & mask);
  }
  return result;
}

// A register, leftmost bit first.
using Bits = std::vector<int>;

inline Bits ToBits(int n, uint64_t word) {
  Bits bits(n);
  for (int i = 0; i < n; ++i) bits[i] = word >> (n - 1 - i) & 1;
  return bits;
}

inline Bits Pperm(int n, int k, int x, const Bits& r1, const Bits& r2) {
  const int field = std::countr_zero<unsigned>(n) + 1;
  Bits r3(n);
  for (int i = 0; i < k && x * k + i < n; ++i) {
    int j = 0;
    for (int bit = 1; bit < field; ++bit) j = 2 * j + r2[i * field + bit];
    if (r2[i * field] == 0) r3[x * k + i] = r1[j];
  }
  return r3;
}

inline Bits Grp(int n, const Bits& r1, const Bits& r2) {
  Bits r3;
  for (const int group : {0, 1}) {
    for (int i = 0; i < n; ++i) {
      if (r2[i] == group) r3.push_back(r1[i]);
    }
  }
  return r3;
}

inline Bits Cross(int n, int m1, int m2, const Bits& r1, const Bits& r2) {
  Bits r3 = r1;
  int j = 0;
  for (const int distance : {1 << m1, 1 << m2}) {
    for (int s = 0; s < n; s += 2 * distance) {
      for (int i = 0; i < distance; ++i) {
        if (r2[j++] == 1) std::swap(r3[s + i], r3[s + i + distance]);
      }
    }
  }
  return r3;
}

inline Bits Omflip(int n, const Bits& c, Bits r1, const Bits& r2) {
  for (int i = 0; i < 2; ++i) {
    Bits r3(n);
    for (int j = 0; j < n / 2; ++j) {
      const int crossed = r2[i * n / 2 + j];
      if (c[i] == 0) {
        r3[2 * j + crossed] = r1[j];
        r3[2 * j + 1 - crossed] = r1[j + n / 2];
      } else {
        r3[j] = r1[2 * j + crossed];
        r3[j + n / 2] = r1[2 * j + 1 - crossed];
      }
    }
    r1 = r3;
  }
  return r1;
}

}  // namespace riffle::bitperm::reference

#endif  // RIFFLE_CORE_BITPERM_TESTING_REFERENCE_H_
