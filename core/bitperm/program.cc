#include "core/bitperm/program.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "core/bitperm/backend.h"

namespace riffle::bitperm {
namespace {

const BitpermKernel& Kernel() {
  static const BitpermKernel& kernel = KernelFor(DefaultBackend().value_or(Backend::kPortable));
  return kernel;
}

int IndexBits(int width) {
  CHECK(width == 8 || width == 16 || width == 32 || width == 64) << "bad register width";
  return std::countr_zero<unsigned>(width);
}

uint64_t RegisterMask(int width) { return ~uint64_t{0} >> (64 - (1 << IndexBits(width))); }

uint64_t ShiftPair(int width, int shift, uint64_t left, uint64_t right) {
  CHECK(shift >= 0 && shift <= width) << "bad shift";
  const absl::uint128 pair = absl::uint128{left} << width | right;
  return absl::Uint128Low64(pair >> (width - shift)) & RegisterMask(width);
}

uint64_t Execute(int width, const Instruction& instruction, uint64_t source, uint64_t other) {
  const int modifier = instruction.modifier;
  switch (instruction.opcode) {
    case Opcode::kPperm:
      return Pperm(width, modifier, source, instruction.control);
    case Opcode::kGrp:
      return Grp(width, source, instruction.control);
    case Opcode::kCross:
      return Cross(width, modifier, instruction.other_modifier, source, instruction.control);
    case Opcode::kOmflip:
      return Omflip(width, modifier, source, instruction.control);
    case Opcode::kShiftPair:
      return ShiftPair(width, modifier, source, other);
    case Opcode::kOr:
      break;
  }
  return source | other;
}

std::string Mnemonic(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::kPperm:
      return absl::StrCat("PPERM,", instruction.modifier);
    case Opcode::kGrp:
      return "GRP";
    case Opcode::kCross:
      return absl::StrCat("CROSS,", instruction.modifier, ",", instruction.other_modifier);
    case Opcode::kOmflip:
      return absl::StrCat("OMFLIP,", BinaryDigits(instruction.modifier, 2));
    case Opcode::kShiftPair:
      return absl::StrCat("SHIFTPAIR,", instruction.modifier);
    case Opcode::kOr:
      break;
  }
  return "OR";
}

}  // namespace

// The paper takes 8 for 64 bits. A narrower register gets as many fields as fit.
int PpermBits(int width) { return std::min(8, width / (IndexBits(width) + 1)); }

uint64_t Pperm(int width, int x, uint64_t source, uint64_t control) {
  const int index_bits = IndexBits(width);
  const int k = PpermBits(width);
  CHECK(x >= 0 && x <= (width - 1) / k) << "bad PPERM position";
  uint64_t result = 0;
  for (int i = 0; i < k && x * k + i < width; ++i) {
    const uint64_t field = control >> (width - (i + 1) * (index_bits + 1));
    const uint64_t bit = source >> (~field & (width - 1)) & ~field >> index_bits & 1;
    result |= bit << (width - 1 - (x * k + i));
  }
  return result;
}

uint64_t Grp(int width, uint64_t source, uint64_t control) {
  const uint64_t mask = RegisterMask(width);
  return Kernel().grp(source & mask, control & mask);
}

uint64_t Cross(int width, int m1, int m2, uint64_t source, uint64_t control) {
  CHECK(std::min(m1, m2) >= 0 && std::max(m1, m2) < IndexBits(width)) << "bad CROSS stage";
  const uint64_t mask = RegisterMask(width);
  return Kernel().cross(width, m1, m2, source & mask, control & mask);
}

uint64_t Omflip(int width, int c, uint64_t source, uint64_t control) {
  CHECK(c >= 0 && c <= 3) << "bad OMFLIP stages";
  const uint64_t mask = RegisterMask(width);
  return Kernel().omflip(width, c, source & mask, control & mask);
}

absl::uint128 Program::Run(absl::uint128 word) const {
  const bool is_wide = word_bits > 64;
  std::array<uint64_t, kRegisters + 1> registers = {};
  registers[1] = is_wide ? absl::Uint128High64(word) : absl::Uint128Low64(word);
  registers[2] = is_wide ? absl::Uint128Low64(word) : 0;
  for (const Instruction& instruction : instructions) {
    registers.at(instruction.destination) =
        Execute(register_bits(), instruction, registers.at(instruction.source),
                registers.at(instruction.other_source));
  }
  return is_wide ? absl::MakeUint128(registers[3], registers[4]) : registers[1];
}

std::string Program::ToString() const {
  std::string text;
  for (const Instruction& instruction : instructions) {
    absl::StrAppend(&text, Format(instruction), "\n");
  }
  return text;
}

std::string Program::Format(const Instruction& instruction) const {
  const std::string second = instruction.other_source != 0
                                 ? absl::StrCat("R", instruction.other_source)
                                 : BinaryDigits(instruction.control, register_bits());
  return absl::StrCat(Mnemonic(instruction), " R", instruction.source, ", ", second, ", R",
                      instruction.destination);
}

std::string BinaryDigits(absl::uint128 bits, int count) {
  std::string digits;
  for (int bit = count - 1; bit >= 0; --bit) digits += (bits >> bit & 1) != 0 ? '1' : '0';
  return digits;
}

}  // namespace riffle::bitperm
