// The steps of SPRING that are compiled once for each path. Kernels include this
// header, so it includes almost nothing and defines no function.

#ifndef RIFFLE_CORE_SPRING_KERNEL_H_
#define RIFFLE_CORE_SPRING_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "core/spring/parameters.h"

namespace riffle::spring {

inline constexpr size_t kDegree = 128;
inline constexpr size_t kMaxInputBytes = 16;
inline constexpr size_t kCounterBits = 32;

// The most blocks that one call of a step takes.
inline constexpr size_t kBatch = 64;
// A step works on up to this many blocks at once, and may fill its output up to
// the next multiple.
inline constexpr size_t kMaxAtOnce = 4;

// A unit of Z_514[X]/(X^128 + 1), as exponents: to multiply is to add bytes.
struct alignas(64) Element {
  // Logarithms of the values modulo 257, as Kernel::arrange orders them.
  uint8_t mod257[kDegree];
  // Exponents of the generators modulo 2. SPRING-BCH leaves them out of its sums.
  uint8_t mod2[kDegree / 2];
};

// A bit for each coefficient of a polynomial.
using Bits = uint64_t __attribute__((vector_size(16)));

// For one byte of an Element, its sum over each subset of four input bits.
struct SumTable {
  uint8_t sums[16];
};

struct Key {
  SpringVariant variant;
  size_t input_bytes;
  // The constant factor, then one for each input bit.
  const Element* elements;
  // For sum_subsets, or null: one for each nibble of the input and each byte of a sum.
  const SumTable* tables;
  // For SPRING-CRT's walk: modulo 2, the factor that clears counter bit i is at
  // 2i, and the one that sets it at 2i + 1.
  const Bits* counter_factors;
};

// The product for one block of a keystream.
struct Cursor {
  Element sum;
  Bits mod2;  // For SPRING-CRT, in place of sum.mod2.
  uint32_t block;
};

struct Kernel {
  // Reorders an element from the definition's order to the one that `round` takes.
  void (*arrange)(Element& element);

  // Multiplies the elements that `input` selects.
  void (*sum_subset)(const Key& key, const uint8_t* input, Element& sum);

  // The same for `count` inputs, with the tables that build_tables wrote. It takes
  // as long, and writes as much, as for kBatch. Both are null on the portable path.
  void (*sum_subsets)(const Key& key, const uint8_t* inputs, size_t count, Element* sums);
  void (*build_tables)(const Key& key, SumTable* tables);

  // Writes the products for `count` blocks from the cursor, and moves it past them.
  // `mod2` is for SPRING-CRT only.
  void (*walk)(const Key& key, Cursor& cursor, size_t count, Element* sums, Bits* mod2);

  // Finds each product's coefficients modulo 2.
  void (*reduce_mod2)(const Element* sums, size_t count, Bits* out);

  // Finds which of each product's coefficients modulo 257 are from 65 to 192.
  void (*round)(const Element* sums, size_t count, Bits* out);

  // Compresses each block's rounded coefficients to 8 bytes with the BCH code.
  void (*apply_bch)(const Bits* rounded, size_t count, uint8_t* out);
};

}  // namespace riffle::spring

namespace riffle::portable::spring {
extern const riffle::spring::Kernel kKernel;
}  // namespace riffle::portable::spring

namespace riffle::avx2::spring {
extern const riffle::spring::Kernel kKernel;
}  // namespace riffle::avx2::spring

#endif  // RIFFLE_CORE_SPRING_KERNEL_H_
