#include "core/bitperm/emit_c.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "core/bitperm/permuter.h"
#include "core/bitperm/program.h"

namespace riffle::bitperm {
namespace {

constexpr std::string_view kIfPext = "#if defined(__BMI2__) && defined(__x86_64__)\n";

bool IsIdentifier(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

// Whether C, its common dialects or the emitted file already give `name` a meaning.
bool IsTaken(std::string_view name) {
  constexpr std::string_view kWords =
      "alignas alignof asm auto bool break case char const constexpr continue default do double "
      "else enum extern false float for goto if inline int linux long main nullptr register "
      "restrict return short signed sizeof static static_assert struct switch thread_local true "
      "typedef typeof typeof_unqual union unix unsigned void volatile while "
      "in out r1 r2 r3 r4 r5 t x";
  for (const std::string_view word : absl::StrSplit(kWords, ' ')) {
    if (name == word) return true;
  }
  // The shapes of the compiler's own names, and of the types and macros of <stdint.h>.
  if (name.starts_with('_') || name.ends_with("_t")) return true;
  if (name.ends_with("_MIN") || name.ends_with("_MAX") || name.ends_with("_WIDTH")) return true;
  return name.ends_with("_C") && (name.starts_with("INT") || name.starts_with("UINT"));
}

std::string Register(int number) { return absl::StrCat("r", number); }

// Shifts left, or right if `distance` is negative.
std::string Shifted(std::string_view value, int distance) {
  if (distance == 0) return std::string(value);
  return absl::StrFormat("(%s %s %d)", value, distance > 0 ? "<<" : ">>",
                         distance > 0 ? distance : -distance);
}

// A C function under construction. Its variables are all uint64_t, and it keeps its
// input and its result in the same registers as a Program.
class Function {
 public:
  explicit Function(int word_bits)
      : is_wide_(word_bits > 64),
        width_(std::min(word_bits, 64)),
        all_(~uint64_t{0} >> (64 - width_)) {}

  void Add(const Program& program) {
    for (const Instruction& instruction : program.instructions) {
      absl::StrAppend(&body_, "  /* ", program.Format(instruction), " */\n");
      Add(instruction);
    }
  }

  void Add(const Plan& plan) {
    const std::span<const Step> steps(plan.steps, plan.step_count);
    if (plan.strategy == Strategy::kRotations) {
      if (is_wide_) Rotations(steps, &Lane::high, "r1", "r2", "r3");
      Rotations(steps, &Lane::low, is_wide_ ? "r2" : "r1", "r1", is_wide_ ? "r4" : "r1");
    } else if (is_wide_) {
      WideSwaps(steps);
    } else {
      for (const Step& step : steps) DeltaSwap("r1", step.mask.low & all_, step.distance);
    }
  }

  std::string Finish(std::string_view name) const {
    std::string text = "#include <stdint.h>\n";
    if (uses_pext_) absl::StrAppend(&text, kIfPext, "#include <immintrin.h>\n#endif\n");
    std::string variables = is_wide_ ? "r1 = in[0], r2 = in[1]" : "r1 = x";
    for (const std::string& variable : variables_) {
      const bool is_input = variable == "r1" || (is_wide_ && variable == "r2");
      if (!is_input) absl::StrAppend(&variables, ", ", variable);
    }
    if (is_wide_) {
      absl::StrAppendFormat(&text, "\nvoid %s(const uint64_t in[2], uint64_t out[2]) {\n", name);
    } else {
      absl::StrAppendFormat(&text, "\nuint%d_t %s(uint%d_t x) {\n", width_, name, width_);
    }
    absl::StrAppend(&text, "  uint64_t ", variables, ";\n", body_);
    if (is_wide_) {
      // A list may ignore a whole half of the input.
      for (const std::string_view input : {"r1", "r2"}) {
        if (body_.find(input) == std::string::npos) {
          absl::StrAppend(&text, "  (void)", input, ";\n");
        }
      }
      return text + "  out[0] = r3;\n  out[1] = r4;\n}\n";
    }
    return absl::StrCat(text, "  return (uint", width_, "_t)r1;\n}\n");
  }

 private:
  std::string Hex(uint64_t mask) const { return absl::StrFormat("0x%0*xu", width_ / 4, mask); }

  void Assign(std::string_view variable, std::string_view value) {
    variables_.emplace(variable);
    absl::StrAppend(&body_, "  ", variable, " = ", value, ";\n");
  }

  void AssignOr(std::string_view variable, const std::vector<std::string>& terms) {
    Assign(variable, terms.empty() ? "0" : absl::StrJoin(terms, " |\n       "));
  }

  void DeltaSwap(std::string_view word, uint64_t mask, int distance) {
    if (mask == 0) return;
    Assign("t", absl::StrFormat("(%s ^ %s) & %s", word, Shifted(word, -distance), Hex(mask)));
    absl::StrAppend(&body_, "  ", word, " ^= t ^ ", Shifted("t", distance), ";\n");
  }

  // The instructions other than PPERM, OR and SHIFTPAIR come from Compile in place.
  void Add(const Instruction& instruction) {
    const std::string source = Register(instruction.source);
    const std::string other = Register(instruction.other_source);
    const std::string destination = Register(instruction.destination);
    const int half = width_ / 2;
    const uint64_t first = instruction.control >> half;
    const uint64_t second = instruction.control & all_ >> half;
    switch (instruction.opcode) {
      case Opcode::kPperm:
        return PpermByShifts(instruction);
      case Opcode::kGrp:
        return Grp(source, instruction.control);
      case Opcode::kCross:
        ButterflyStage(source, 1 << instruction.modifier, first);
        return ButterflyStage(source, 1 << instruction.other_modifier, second);
      case Opcode::kOmflip:
        OmegaOrFlipStage(source, (instruction.modifier & 2) != 0, first);
        return OmegaOrFlipStage(source, (instruction.modifier & 1) != 0, second);
      case Opcode::kOr:
        return Assign(destination, absl::StrCat(source, " | ", other));
      case Opcode::kShiftPair:
        const int shift = instruction.modifier;
        if (shift % width_ == 0) return Assign(destination, shift == 0 ? source : other);
        return Assign(destination,
                      absl::StrCat(Shifted(source, shift), " | ", Shifted(other, shift - width_)));
    }
  }

  // Bits that travel the same distance share a shift and a mask.
  void PpermByShifts(const Instruction& instruction) {
    std::map<int, uint64_t> masks;
    for (int from = 0; from < width_; ++from) {
      uint64_t copies =
          Pperm(width_, instruction.modifier, uint64_t{1} << from, instruction.control);
      for (; copies != 0; copies &= copies - 1) {
        masks[std::countr_zero(copies) - from] |= copies & -copies;
      }
    }
    std::vector<std::string> terms;
    terms.reserve(masks.size());
    for (const auto& [distance, mask] : masks) {
      terms.push_back(
          absl::StrFormat("(%s & %s)", Shifted(Register(instruction.source), distance), Hex(mask)));
    }
    AssignOr(Register(instruction.destination), terms);
  }

  // Compile gives no GRP an empty group, so the shift is below 64.
  void Grp(std::string_view word, uint64_t control) {
    uses_pext_ = true;
    body_ += kIfPext;
    Assign("t", absl::StrFormat("_pext_u64(%s, %s)", word, Hex(control ^ all_)));
    Assign(word, absl::StrFormat("_pext_u64(%s, %s)", word, Hex(control)));
    body_ += "#else\n";
    Extract("t", word, control ^ all_);
    Extract(word, word, control);
    body_ += "#endif\n";
    absl::StrAppend(&body_, "  ", word, " |= ", Shifted("t", std::popcount(control)), ";\n");
  }

  // Moves each bit down by the number of gaps below it, a binary digit at a time.
  void Extract(std::string_view result, std::string_view word, uint64_t mask) {
    Assign(result, absl::StrCat(word, " & ", Hex(mask)));
    for (int digit = 1; digit < width_; digit *= 2) {
      uint64_t staying = 0;
      uint64_t moving = 0;
      for (int bit = 0, gaps = 0; bit < width_; ++bit) {
        if ((mask >> bit & 1) == 0) {
          ++gaps;
        } else {
          ((gaps & digit) != 0 ? moving : staying) |= uint64_t{1} << (bit - gaps % digit);
        }
      }
      if (moving == 0) continue;
      Assign(result, absl::StrFormat("(%s & %s) | ((%s & %s) >> %d)", result, Hex(staying), result,
                                     Hex(moving), digit));
    }
  }

  void ButterflyStage(std::string_view word, int distance, uint64_t switches) {
    uint64_t mask = 0;
    for (int pair = 0; pair < width_ / 2; ++pair) {
      mask |= (switches >> pair & 1) << (2 * pair - pair % distance);
    }
    DeltaSwap(word, mask, distance);
  }

  // Interleaving exchanges the middle quarters of the word, then of each half, and so on.
  void OmegaOrFlipStage(std::string_view word, bool is_flip, uint64_t switches) {
    if (!is_flip) DeltaSwap(word, switches, width_ / 2);
    for (int step = 1; step < width_ / 2; step *= 2) {
      const int quarter = is_flip ? step : width_ / 4 / step;
      uint64_t mask = 0;
      for (int bit = 0; bit < width_; ++bit) mask |= uint64_t{bit / quarter % 4 == 1} << bit;
      DeltaSwap(word, mask, quarter);
    }
    if (is_flip) DeltaSwap(word, switches, width_ / 2);
  }

  void WideSwaps(std::span<const Step> steps) {
    Assign("r3", "r1");
    Assign("r4", "r2");
    for (const Step& step : steps) {
      if (step.crosses_words) {
        Assign("t", absl::StrCat("(r3 ^ r4) & ", Hex(step.mask.low)));
        body_ += "  r3 ^= t;\n  r4 ^= t;\n";
      } else {
        DeltaSwap("r3", step.mask.high, step.distance);
        DeltaSwap("r4", step.mask.low, step.distance);
      }
    }
  }

  void Rotations(std::span<const Step> steps, uint64_t Lane::* half, std::string_view same_half,
                 std::string_view other_half, std::string_view result) {
    std::vector<std::string> terms;
    for (const Step& step : steps) {
      const uint64_t mask = step.mask.*half & all_;
      if (mask == 0) continue;
      const std::string_view word = step.crosses_words ? other_half : same_half;
      const int distance = static_cast<int>(step.distance);
      const uint64_t wrapped = mask & ((uint64_t{1} << distance) - 1);
      std::string moved = Shifted(word, wrapped == mask ? distance - 64 : distance);
      if (wrapped != 0 && wrapped != mask) {
        moved = absl::StrFormat("(%s | %s)", moved, Shifted(word, distance - 64));
      }
      terms.push_back(absl::StrFormat("(%s & %s)", moved, Hex(mask)));
    }
    AssignOr(result, terms);
  }

  const bool is_wide_;
  const int width_;     // Of a register.
  const uint64_t all_;  // A register full of ones.
  bool uses_pext_ = false;
  std::set<std::string> variables_;
  std::string body_;
};

}  // namespace

absl::StatusOr<std::string> EmitC(const Permutation& permutation, std::optional<Method> method,
                                  std::string_view name) {
  if (!IsIdentifier(name)) {
    return absl::InvalidArgumentError("the function's name must be a C identifier");
  }
  if (IsTaken(name)) {
    return absl::InvalidArgumentError(absl::StrCat("the function cannot be called ", name,
                                                   ": C or the emitted file reserves that name"));
  }
  Function function(permutation.word_bits());
  if (method) {
    RIFFLE_ASSIGN_OR_RETURN(const Program program, Compile(permutation, *method));
    function.Add(program);
  } else {
    RIFFLE_ASSIGN_OR_RETURN(const Permuter permuter,
                            Permuter::Create(permutation, {.backend = Backend::kPortable}));
    function.Add(permuter.value_plan());
  }
  return function.Finish(name);
}

}  // namespace riffle::bitperm
