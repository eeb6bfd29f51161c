// The vector types that SPRING's kernel is written against.
//
// kernel.cc is compiled twice: plainly, and with RIFFLE_SPRING_AVX2 and those
// instructions. All of its code must be in namespace RIFFLE_SPRING_NAMESPACE, as
// an inline function outside it could replace the copy that other CPUs call.
//
// A vector has 16 bytes for each of kBlocksPerVector blocks, which never mix. The
// compiler supplies its operators; lanes_avx2.h and lanes_portable.h add the rest.

#ifndef RIFFLE_CORE_SPRING_LANES_H_
#define RIFFLE_CORE_SPRING_LANES_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/spring/kernel.h"

static_assert(std::endian::native == std::endian::little);

#ifdef RIFFLE_SPRING_AVX2
#define RIFFLE_SPRING_NAMESPACE riffle::avx2::spring
#define RIFFLE_SPRING_VECTOR_BYTES 32
#else
#define RIFFLE_SPRING_NAMESPACE riffle::portable::spring
#define RIFFLE_SPRING_VECTOR_BYTES 16
#endif

// Arrays of vectors stay in registers, and shifts become constants, only if every
// loop is unrolled and every function inlined.
#define RIFFLE_INLINE inline __attribute__((always_inline))
#define RIFFLE_UNROLL _Pragma("GCC unroll 64")

namespace RIFFLE_SPRING_NAMESPACE {

using riffle::spring::Bits;
using riffle::spring::Cursor;
using riffle::spring::Element;
using riffle::spring::kDegree;
using riffle::spring::Key;

inline constexpr size_t kVectorBytes = RIFFLE_SPRING_VECTOR_BYTES;
inline constexpr size_t kBlocksPerVector = kVectorBytes / 16;

// Lanes hold signed numbers, but are unsigned so that they may wrap.
using Lanes = uint16_t __attribute__((vector_size(kVectorBytes)));
using SignedLanes = int16_t __attribute__((vector_size(kVectorBytes)));
using Bytes = uint8_t __attribute__((vector_size(kVectorBytes)));
using SignedBytes = int8_t __attribute__((vector_size(kVectorBytes)));
using Words = uint64_t __attribute__((vector_size(kVectorBytes)));
using SignedWords = int64_t __attribute__((vector_size(kVectorBytes)));

// A constant for each lane.
struct alignas(kVectorBytes) Factors {
  int16_t lane[8 * kBlocksPerVector];
};

template <typename T>
RIFFLE_INLINE T Load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(value));
  return value;
}

template <typename T>
RIFFLE_INLINE void Store(void* to, T value) {
  std::memcpy(to, &value, sizeof(value));
}

// The low half of each product.
RIFFLE_INLINE Lanes MultiplyLow(Lanes x, const Factors& factors) {
  return x * Load<Lanes>(&factors);
}

// The largest magnitude that Reduce takes. It is a multiple of 257, so adding it
// makes a number positive and keeps its residue.
inline constexpr uint16_t kMaxReducible = 127 * 257;

// Returns 3^exponent modulo 257, from -128 to 128.
consteval int PowerOfThree(int exponent) {
  int power = 1;
  for (int i = 0; i < (exponent & 255); ++i) power = power * 3 % 257;
  return power > 128 ? power - 257 : power;
}

}  // namespace RIFFLE_SPRING_NAMESPACE

#ifdef RIFFLE_SPRING_AVX2
#include "core/spring/lanes_avx2.h"
#else
#include "core/spring/lanes_portable.h"
#endif

#endif  // RIFFLE_CORE_SPRING_LANES_H_
