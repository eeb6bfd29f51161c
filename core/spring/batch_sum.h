// Subset sums for a batch of inputs, with AVX2.
//
// One input cannot skip the elements that it does not select, so it reads the whole
// key. A batch turns the problem on its side. A vector holds one nibble of each of
// 32 inputs, and a shuffle looks them all up in the 16 sums that one byte of those
// four elements can give. That does four input bits for the price of one.

#ifndef RIFFLE_CORE_SPRING_BATCH_SUM_H_
#define RIFFLE_CORE_SPRING_BATCH_SUM_H_

#include "core/spring/lanes.h"
#include "core/spring/ntt.h"

namespace riffle::avx2::spring {

using riffle::spring::kBatch;
using riffle::spring::kMaxInputBytes;
using riffle::spring::SumTable;

// The tables outgrow the first-level cache, so each load serves several vectors.
inline constexpr size_t kVectorsPerBatch = kBatch / kVectorBytes;
// How many bytes of the sums stay in registers during one pass over the nibbles.
inline constexpr size_t kBytesPerPass = 8 / kVectorsPerBatch;

RIFFLE_INLINE size_t SumBytes(const Key& key) {
  return key.variant == SpringVariant::kBch ? kDegree : sizeof(Element);
}

// Returns the table for one nibble of the input and one byte of the sum.
RIFFLE_INLINE SumTable MakeTable(const Key& key, size_t nibble, size_t byte) {
  const auto exponent = [&](size_t element) {
    return reinterpret_cast<const uint8_t*>(&key.elements[element])[byte];
  };
  using Sums = uint8_t __attribute__((vector_size(sizeof(SumTable))));
  constexpr Sums kSubsets = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Sums sums = {};
  if (nibble == 0) sums += exponent(0);
  RIFFLE_UNROLL
  for (int bit = 0; bit < 4; ++bit) sums += -(kSubsets >> bit & 1) & exponent(1 + 4 * nibble + bit);
  return Load<SumTable>(&sums);
}

// Writes the tables in the order in which SumSubsets reads them.
inline void BuildTables(const Key& key, SumTable* tables) {
  for (size_t first = 0; first < SumBytes(key); first += kBytesPerPass) {
    for (size_t nibble = 0; nibble < 2 * key.input_bytes; ++nibble) {
      for (size_t i = 0; i < kBytesPerPass; ++i) *tables++ = MakeTable(key, nibble, first + i);
    }
  }
}

// Byte i of of[n][v] is nibble n of input 32v + i.
struct Nibbles {
  Bytes of[2 * kMaxInputBytes][kVectorsPerBatch];
};

// Inputs past `count` are zero.
RIFFLE_INLINE void SplitInputs(const uint8_t* inputs, size_t size, size_t count, Nibbles& nibbles) {
  const auto input = [&](size_t i) {
    if (i >= count) return __m128i{};
    return size == 8 ? _mm_loadu_si64(inputs + 8 * i) : Load<__m128i>(inputs + 16 * i);
  };
  for (size_t v = 0; v < kVectorsPerBatch; ++v) {
    Bytes square[16];
    RIFFLE_UNROLL
    for (size_t i = 0; i < 16; ++i) {
      square[i] = Bytes(_mm256_set_m128i(input(32 * v + 16 + i), input(32 * v + i)));
    }
    Transpose(square);
    RIFFLE_UNROLL
    for (size_t i = 0; i < 16; ++i) {
      nibbles.of[2 * i][v] = square[i] & 15;
      nibbles.of[2 * i + 1][v] = square[i] >> 4;
    }
  }
}

// Finds kBytesPerPass bytes of every sum, as rows from `first` of `squares`.
RIFFLE_INLINE void SumPass(const SumTable* tables, const Nibbles& nibbles, size_t nibble_count,
                           Bytes (&squares)[kVectorsPerBatch][16], size_t first) {
  Bytes sums[kBytesPerPass][kVectorsPerBatch] = {};
  for (size_t n = 0; n < nibble_count; ++n) {
    RIFFLE_UNROLL
    for (size_t i = 0; i < kBytesPerPass; ++i) {
      const Bytes table = LoadTwice(tables++);
      RIFFLE_UNROLL
      for (size_t v = 0; v < kVectorsPerBatch; ++v) sums[i][v] += LookUp(table, nibbles.of[n][v]);
    }
  }
  RIFFLE_UNROLL
  for (size_t i = 0; i < kBytesPerPass; ++i) {
    RIFFLE_UNROLL
    for (size_t v = 0; v < kVectorsPerBatch; ++v) squares[v][first + i] = sums[i][v];
  }
}

// Turns 16 bytes of 32 sums the right way up.
RIFFLE_INLINE void StoreSquare(const Bytes (&square)[16], Element* sums, size_t offset) {
  Bytes rows[16];
  RIFFLE_UNROLL
  for (size_t i = 0; i < 16; ++i) rows[i] = square[i];
  Transpose(rows);
  RIFFLE_UNROLL
  for (size_t i = 0; i < 16; ++i) {
    const auto row = __m256i(rows[i]);
    Store(reinterpret_cast<uint8_t*>(&sums[i]) + offset, _mm256_castsi256_si128(row));
    Store(reinterpret_cast<uint8_t*>(&sums[16 + i]) + offset, _mm256_extracti128_si256(row, 1));
  }
}

inline void SumSubsets(const Key& key, const uint8_t* inputs, size_t count, Element* sums) {
  Nibbles nibbles;
  SplitInputs(inputs, key.input_bytes, count, nibbles);
  const size_t nibble_count = 2 * key.input_bytes;
  Bytes squares[kVectorsPerBatch][16];
  for (size_t offset = 0; offset < SumBytes(key); offset += 16) {
    for (size_t first = 0; first < 16; first += kBytesPerPass) {
      SumPass(key.tables + (offset + first) * nibble_count, nibbles, nibble_count, squares, first);
    }
    for (size_t v = 0; v < kVectorsPerBatch; ++v) StoreSquare(squares[v], sums + 32 * v, offset);
  }
  explicit_bzero(&nibbles, sizeof(nibbles));
  explicit_bzero(squares, sizeof(squares));
}

}  // namespace riffle::avx2::spring

#endif  // RIFFLE_CORE_SPRING_BATCH_SUM_H_
