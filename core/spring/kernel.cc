// GCC does not reorder x86 instructions unless it is asked to, and the transform's
// chains are longer than a CPU looks ahead. Clang's tools reject these as flags.
#pragma GCC optimize("schedule-insns", "sched-pressure")

#include "core/spring/kernel.h"

#include "core/spring/binary_ring.h"
#include "core/spring/lanes.h"
#include "core/spring/ntt.h"

#ifdef RIFFLE_SPRING_AVX2
#include "core/spring/batch_sum.h"
#endif

namespace RIFFLE_SPRING_NAMESPACE {
namespace {

static_assert(kWordsPerVector <= riffle::spring::kMaxAtOnce);

// Where there are too few blocks to fill a vector, the last is repeated.
RIFFLE_INLINE size_t Clamp(size_t block, size_t count) { return block < count ? block : count - 1; }

RIFFLE_INLINE Bytes LoadPart(const Element& element, size_t part) {
  return Load<Bytes>(reinterpret_cast<const uint8_t*>(&element) + part * kVectorBytes);
}

RIFFLE_INLINE void StorePart(Element& element, size_t part, Bytes bytes) {
  Store(reinterpret_cast<uint8_t*>(&element) + part * kVectorBytes, bytes);
}

// Each 16 bytes hold two inputs of the NTT, interleaved.
void Arrange(Element& element) {
  uint8_t exponents[kDegree];
  std::memcpy(exponents, element.mod257, kDegree);
  for (size_t i = 0; i < kDegree; ++i) {
    element.mod257[i] = exponents[ValueIndex(i / 16 + i % 2 * 8, i % 16 / 2)];
  }
  explicit_bzero(exponents, kDegree);
}

template <size_t kParts>
void SumParts(const Key& key, const uint8_t* input, Element& out) {
  Bytes sum[kParts];
  RIFFLE_UNROLL
  for (size_t part = 0; part < kParts; ++part) sum[part] = LoadPart(key.elements[0], part);
  // Unhidden, the compiler makes the masks in scalar registers, and blends.
  for (size_t byte = 0; byte < key.input_bytes; ++byte) {
    Bytes bits = Hide(Bytes{} + input[byte]);
    RIFFLE_UNROLL
    for (size_t bit = 8; bit > 0; --bit, bits = Hide(bits + bits)) {
      const Bytes mask = Hide(Bytes(SignedBytes(bits) < 0));
      const Element& element = key.elements[8 * byte + bit];
      RIFFLE_UNROLL
      for (size_t part = 0; part < kParts; ++part) {
        sum[part] = Hide(sum[part] + (LoadPart(element, part) & mask));
      }
    }
  }
  RIFFLE_UNROLL
  for (size_t part = 0; part < kParts; ++part) StorePart(out, part, sum[part]);
}

void SumSubset(const Key& key, const uint8_t* input, Element& sum) {
  if (key.variant == SpringVariant::kBch) {
    SumParts<kDegree / kVectorBytes>(key, input, sum);
  } else {
    SumParts<sizeof(Element) / kVectorBytes>(key, input, sum);
  }
}

void Walk(const Key& key, Cursor& cursor, size_t count, Element* sums, Bits* mod2) {
  constexpr size_t kParts = kDegree / kVectorBytes;
  const bool is_crt = key.variant == SpringVariant::kCrt;
  Bytes sum[kParts];
  RIFFLE_UNROLL
  for (size_t part = 0; part < kParts; ++part) sum[part] = LoadPart(cursor.sum, part);
  Bits product = cursor.mod2;
  uint32_t block = cursor.block;
  for (size_t i = 0; i < count; ++i) {
    // One bit of the Gray code changes. After the last block, that is the top bit.
    ++block;
    const int bit = __builtin_ctz(block | 0x80000000);
    const uint32_t is_set = (block ^ block >> 1) >> bit & 1;
    const Bytes negate = Bytes{} + static_cast<uint8_t>(is_set - 1);
    const Element& element = key.elements[1 + bit];
    RIFFLE_UNROLL
    for (size_t part = 0; part < kParts; ++part) {
      StorePart(sums[i], part, sum[part]);
      sum[part] += (LoadPart(element, part) ^ negate) - negate;
    }
    if (is_crt) {
      mod2[i] = product;
      product = MultiplyMod2(product, key.counter_factors[2 * bit + is_set]);
    }
  }
  RIFFLE_UNROLL
  for (size_t part = 0; part < kParts; ++part) StorePart(cursor.sum, part, sum[part]);
  cursor.mod2 = product;
  cursor.block = block;
}

void ReduceMod2(const Element* sums, size_t count, Bits* out) {
  for (size_t first = 0; first < count; first += kWordsPerVector) {
    Words exponents[8] = {};
    RIFFLE_UNROLL
    for (size_t n = 0; n < kWordsPerVector; ++n) {
      const uint8_t* bytes = sums[Clamp(first + n, count)].mod2;
      RIFFLE_UNROLL
      for (size_t word = 0; word < 8; ++word) exponents[word][n] = Load<uint64_t>(bytes + 8 * word);
    }
    const Polynomials products = RadixToPower(ExponentsToRadix(exponents));
    RIFFLE_UNROLL
    for (size_t n = 0; n < kWordsPerVector; ++n) {
      out[first + n] = Bits{products.low[n], products.high[n]};
    }
  }
}

void Round(const Element* sums, size_t count, Bits* out) {
  // Hidden, or the compiler would turn each multiplication into shifts and additions.
  const Fraction* twists = kNtt.twists;
  asm("" : "+r"(twists));
  for (size_t first = 0; first < count; first += kBlocksPerVector) {
    const Element* blocks[kBlocksPerVector];
    RIFFLE_UNROLL
    for (size_t n = 0; n < kBlocksPerVector; ++n) blocks[n] = &sums[Clamp(first + n, count)];
    Lanes values[16];
    RIFFLE_UNROLL
    for (size_t i = 0; i < 8; ++i) {
      Exponentiate(LoadExponents(blocks, 16 * i), values[i], values[8 + i]);
    }
    Lanes untwisted[2][8];
    InverseNtt(values, untwisted);
    RIFFLE_UNROLL
    for (size_t d = 0; d < 8; ++d) {
      const uint32_t bits = SignBits(TwistAndRound(untwisted[0][d], twists[d]),
                                     TwistAndRound(untwisted[1][d], twists[d]));
      RIFFLE_UNROLL
      for (size_t n = 0; n < kBlocksPerVector; ++n) {
        Store<uint16_t>(reinterpret_cast<uint8_t*>(&out[first + n]) + 2 * d, bits >> 16 * n);
      }
    }
  }
}

void ApplyBch(const Bits* rounded, size_t count, uint8_t* out) {
  for (size_t i = 0; i < count; ++i) Store(out + 8 * i, CompressWithBch(rounded[i]));
}

}  // namespace

const riffle::spring::Kernel kKernel = {
    .arrange = Arrange,
    .sum_subset = SumSubset,
#ifdef RIFFLE_SPRING_AVX2
    .sum_subsets = SumSubsets,
    .build_tables = BuildTables,
#endif
    .walk = Walk,
    .reduce_mod2 = ReduceMod2,
    .round = Round,
    .apply_bch = ApplyBch,
};

}  // namespace RIFFLE_SPRING_NAMESPACE
