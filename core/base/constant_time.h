// The vocabulary of code whose branches and addresses must not depend on secrets.
//
// A Mask is all ones or all zeros. Comparisons return one, and Select consumes
// one. Masks pass through a barrier, so that the compiler cannot tell that they
// have only two values and turn them back into branches.
//
// Everything here is always inlined, so kernels may include it.

#ifndef RIFFLE_CORE_BASE_CONSTANT_TIME_H_
#define RIFFLE_CORE_BASE_CONSTANT_TIME_H_

#include <cstddef>
#include <cstdint>

namespace riffle::ct {

using Mask = uint64_t;

// Barrier returns `value`, and leaves the compiler knowing nothing about it.
[[gnu::always_inline]] inline uint64_t Barrier(uint64_t value) {
  asm("" : "+r"(value));
  return value;
}

// FromBit returns the mask for a `bit` of 0 or 1.
[[gnu::always_inline]] inline Mask FromBit(uint64_t bit) { return Barrier(0 - bit); }

// BitAt returns bit `index`, below 64, of `word`. The inner barrier rules out the
// BT instruction, which Valgrind mistakes for a memory access.
[[gnu::always_inline]] inline uint64_t BitAt(uint64_t word, uint64_t index) {
  return Barrier(Barrier(word >> index) & 1);
}

[[gnu::always_inline]] inline Mask Less(uint64_t a, uint64_t b) {
  // The borrow out of a - b.
  return FromBit(((~a & b) | (~(a ^ b) & (a - b))) >> 63);
}
[[gnu::always_inline]] inline Mask IsZero(uint64_t a) { return FromBit((~a & (a - 1)) >> 63); }
[[gnu::always_inline]] inline Mask Equal(uint64_t a, uint64_t b) { return IsZero(a ^ b); }

[[gnu::always_inline]] inline uint64_t Select(Mask mask, uint64_t if_set, uint64_t if_clear) {
  return if_clear ^ (mask & (if_set ^ if_clear));
}
[[gnu::always_inline]] inline uint64_t Min(uint64_t a, uint64_t b) {
  return Select(Less(a, b), a, b);
}

// DeclassifyMemory marks bytes that follow from secrets as public by design. It
// does nothing here. The Valgrind test links a version that tells Valgrind, so
// it checks the very object code that ships.
void DeclassifyMemory(const void* data, size_t size);

// Declassify returns `value`, which may then be branched on.
[[gnu::always_inline]] inline uint64_t Declassify(uint64_t value) {
  DeclassifyMemory(&value, sizeof(value));
  return value;
}

}  // namespace riffle::ct

#endif  // RIFFLE_CORE_BASE_CONSTANT_TIME_H_
