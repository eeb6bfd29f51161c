// Reading one entry of a table without showing which: every entry is loaded, and
// all but one are masked out.

#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_MASKED_READ_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_MASKED_READ_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/vector.h"
#include "core/base/constant_time.h"

namespace riffle::RIFFLE_BACKEND {

// A Vec's worth of integers. Comparing two gives a mask for each element.
template <typename T>
struct Packed {
  using Type [[gnu::vector_size(sizeof(Vec))]] = T;
  static constexpr size_t kSize = sizeof(Vec) / sizeof(T);

  RIFFLE_INLINE static Type Load(const T* in) { return reinterpret_cast<Type>(LoadVec(in)); }
  RIFFLE_INLINE static Type Repeat(uint64_t value) { return Type{} + static_cast<T>(value); }
  // 0, 1, 2 and so on.
  RIFFLE_INLINE static Type Indexes() {
    Type indexes = {};
    RIFFLE_UNROLL
    for (size_t i = 0; i < kSize; ++i) indexes[i] = static_cast<T>(i);
    return indexes;
  }

  // Combines all the elements with an operation that carries nothing from one to the next.
  template <typename Combine>
  RIFFLE_INLINE static T Fold(Type elements, Combine combine) {
    const auto words = reinterpret_cast<typename Packed<uint64_t>::Type>(elements);
    uint64_t word = words[0];
    RIFFLE_UNROLL
    for (size_t i = 1; i < Packed<uint64_t>::kSize; ++i) word = combine(word, words[i]);
    word = combine(word, word >> 32);
    if constexpr (sizeof(T) == 2) word = combine(word, word >> 16);
    return static_cast<T>(word);
  }
};

// MaskedRead for a table of under 2^15 entries, at four operations for each Vec.
template <typename T>
RIFFLE_INLINE T MaskedReadShort(const T* table, size_t size, uint64_t index) {
  using P = Packed<T>;
  if (size < P::kSize) {
    uint64_t found = 0;
    for (size_t i = 0; i < size; ++i) found |= table[i] & ct::Equal(i, index);
    return static_cast<T>(found);
  }
  const auto wanted = P::Repeat(ct::Min(index, size));
  // The last Vec may overlap the one before, which changes nothing.
  const size_t last = size - P::kSize;
  auto found = P::Load(table + last) & (P::Indexes() + P::Repeat(last) == wanted);
  auto indexes = P::Indexes();
  for (size_t i = 0; i < last; i += P::kSize, indexes += P::Repeat(P::kSize)) {
    found |= P::Load(table + i) & (indexes == wanted);
  }
  return P::Fold(found, [](uint64_t a, uint64_t b) { return a | b; });
}

// MaskedRead returns table[index], or 0 if `index` is not below `size`. Only
// `index` and the entries are secret.
//
// It takes the table as rows, and picks first the row and then the entry. The
// Vecs of a row share one mask, which halves the work.
template <typename T>
__attribute__((noinline)) T MaskedRead(const T* table, size_t size, uint64_t index) {
  using Ints = Packed<int32_t>;
  constexpr size_t kRowVecs = 8;
  constexpr size_t kRowSize = kRowVecs * Packed<T>::kSize;
  const size_t rows = size / kRowSize;
  if (rows < 3) return MaskedReadShort(table, size, index);

  const auto wanted = Ints::Repeat(ct::Min(index / kRowSize, rows));
  Ints::Type row = {};
  Vec found[kRowVecs] = {};
  const T* const rest = table + rows * kRowSize;
  for (; table != rest; table += kRowSize, row += 1) {
    const auto mask = reinterpret_cast<Vec>(row == wanted);
    RIFFLE_UNROLL
    for (size_t i = 0; i < kRowVecs; ++i) found[i] |= LoadVec(table + i * Packed<T>::kSize) & mask;
  }
  alignas(Vec) T found_row[kRowSize];
  StoreVecs(found, found_row);
  return static_cast<T>(MaskedReadShort(found_row, kRowSize, index % kRowSize) |
                        MaskedReadShort(rest, size % kRowSize, index - rows * kRowSize));
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CONSTANT_TIME_MASKED_READ_H_
