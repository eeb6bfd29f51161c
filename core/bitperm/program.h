// The four instructions of Lee, Shi and Yang (see permutation.h), and programs of
// them. None branches on its source or uses it as an address.

#ifndef RIFFLE_CORE_BITPERM_PROGRAM_H_
#define RIFFLE_CORE_BITPERM_PROGRAM_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/numeric/int128.h"

namespace riffle::bitperm {

// A register has `width` bits: 8, 16, 32 or 64. It is the low end of a uint64_t,
// whose other bits are ignored, and its bit 0 is its leftmost. A width or a
// modifier that is out of range stops the process.

// PpermBits returns k, how many result bits one PPERM sets: 2, 3, 5 or 8.
int PpermBits(int width);

// Pperm sets result bits x * k to x * k + k - 1, as far as they exist, and clears
// the rest. `control` starts with a field for each: a flag that makes the bit zero,
// then lg(width) bits that name its source.
uint64_t Pperm(int width, int x, uint64_t source, uint64_t control);

// Grp moves the bits whose control bit is 0 to the left and the others to the
// right, and keeps the order within each group.
uint64_t Grp(int width, uint64_t source, uint64_t control);

// Cross runs two butterfly stages, which pair bits 2^m1 and then 2^m2 apart. Each
// half of `control` has a bit for each pair of its stage, and 1 exchanges the pair.
uint64_t Cross(int width, int m1, int m2, uint64_t source, uint64_t control);

// Omflip runs two stages, chosen by the high and then the low bit of `c`. An omega
// stage (0) interleaves the halves, and a flip stage (1) separates them. `control`
// is as for Cross.
uint64_t Omflip(int width, int c, uint64_t source, uint64_t control);

enum class Opcode {
  kPperm,
  kGrp,
  kCross,
  kOmflip,
  kOr,
  kShiftPair,  // One register's worth of source:other_source, from bit `modifier`.
};

struct Instruction {
  Opcode opcode;
  int modifier = 0;        // x, m1, c or the shift.
  int other_modifier = 0;  // m2.
  int source = 1;          // Registers are numbered from 1 to Program::kRegisters.
  int other_source = 0;    // For kOr and kShiftPair, which have no control.
  uint64_t control = 0;
  int destination = 1;
};

// What Compile (compiler.h) returns. A word of up to 64 bits starts and ends in R1.
// A 128-bit word starts in R1 and R2, and ends in R3 and R4, left half first.
struct Program {
  static constexpr int kRegisters = 5;

  int register_bits() const { return word_bits < 64 ? word_bits : 64; }

  // Run interprets the program. Permuter (permuter.h) is the fast way.
  absl::uint128 Run(absl::uint128 word) const;

  // ToString returns a line for each instruction.
  std::string ToString() const;
  // Format returns one instruction, such as "GRP R1, 11101010, R1".
  std::string Format(const Instruction& instruction) const;

  int word_bits;
  std::vector<Instruction> instructions;
};

// BinaryDigits returns the low `count` bits of `bits`, leftmost first.
std::string BinaryDigits(absl::uint128 bits, int count);

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_PROGRAM_H_
