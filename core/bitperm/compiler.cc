#include "core/bitperm/compiler.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/bitperm/routing.h"

namespace riffle::bitperm {
namespace {

using Instructions = std::vector<Instruction>;

// The control that takes the `wanted` bits from a register that holds bits `first`
// onwards of the word, or nothing if it holds none of them.
std::optional<uint64_t> PpermControl(int width, std::span<const int> wanted, int first) {
  const int k = PpermBits(width);
  const int field_bits = std::countr_zero<unsigned>(width) + 1;
  uint64_t control = 0;
  bool is_useful = false;
  for (int i = 0; i < k; ++i) {
    const bool is_here = i < std::ssize(wanted) && wanted[i] >= first && wanted[i] < first + width;
    // `width` is the flag alone.
    control = control << field_bits | (is_here ? wanted[i] - first : width);
    is_useful |= is_here;
  }
  if (!is_useful) return std::nullopt;
  return control << (width - k * field_bits);
}

// Builds one register of the result in `sum`, from R1 to R`input_registers`.
void AppendPperms(std::span<const int> sources, int input_registers, int sum, int scratch,
                  Instructions& out) {
  const int width = static_cast<int>(sources.size());
  const int k = PpermBits(width);
  const size_t start = out.size();
  for (int x = 0; x * k < width; ++x) {
    const std::span<const int> wanted = sources.subspan(x * k, std::min(k, width - x * k));
    for (int input = 1; input <= input_registers; ++input) {
      const std::optional<uint64_t> control = PpermControl(width, wanted, (input - 1) * width);
      if (!control) continue;
      const bool is_first = out.size() == start;
      out.push_back({.opcode = Opcode::kPperm,
                     .modifier = x,
                     .source = input,
                     .control = *control,
                     .destination = is_first ? sum : scratch});
      if (is_first) continue;
      out.push_back(
          {.opcode = Opcode::kOr, .source = sum, .other_source = scratch, .destination = sum});
    }
  }
  if (out.size() == start) {
    // Every flag is set, which clears the register.
    out.push_back({.opcode = Opcode::kPperm, .control = ~uint64_t{0}, .destination = sum});
  }
}

Instructions CompilePperm(std::span<const int> sources) {
  Instructions out;
  if (sources.size() > 64) {
    AppendPperms(sources.first(64), /*input_registers=*/2, /*sum=*/3, /*scratch=*/5, out);
    AppendPperms(sources.last(64), /*input_registers=*/2, /*sum=*/4, /*scratch=*/5, out);
  } else {
    AppendPperms(sources, /*input_registers=*/1, /*sum=*/2, /*scratch=*/3, out);
    out.back().destination = 1;
  }
  return out;
}

Instructions CompileGrp(std::span<const int> sources) {
  Instructions out;
  for (const uint64_t control : RouteGroups(sources)) {
    out.push_back({.opcode = Opcode::kGrp, .control = control});
  }
  return out;
}

// A stage's control bits: its mask, without the upper bit of each pair.
uint64_t ButterflySwitches(int width, const Swap& stage) {
  uint64_t switches = 0;
  for (int bit = width - 1; bit >= 0; --bit) {
    if ((bit & stage.distance) != 0) continue;
    switches = switches << 1 | (absl::Uint128Low64(stage.mask) >> bit & 1);
  }
  return switches;
}

Instructions CompileCross(std::span<const int> sources) {
  const int width = static_cast<int>(sources.size());
  std::vector<Swap> stages = RouteBenes(sources);
  std::erase_if(stages, [](const Swap& stage) { return stage.mask == 0; });
  if (stages.size() % 2 != 0) stages.push_back({.distance = 1, .mask = 0});
  Instructions out;
  for (size_t i = 0; i < stages.size(); i += 2) {
    out.push_back({.opcode = Opcode::kCross,
                   .modifier = std::countr_zero<unsigned>(stages[i].distance),
                   .other_modifier = std::countr_zero<unsigned>(stages[i + 1].distance),
                   .control = ButterflySwitches(width, stages[i]) << width / 2 |
                              ButterflySwitches(width, stages[i + 1])});
  }
  return out;
}

// Each omega stage rotates every bit's index left by one place, and each flip stage
// rotates it back. So a Beneš stage meets its pairs half a word apart, at their
// rotated indices.
uint64_t OmegaSwitches(int width, const Swap& stage) {
  const int kept = 2 * stage.distance;
  uint64_t switches = 0;
  for (int bit = 0; bit < width; ++bit) {
    const int rotated = bit % kept * (width / kept) + bit / kept;
    switches |= (absl::Uint128Low64(stage.mask) >> bit & 1) << rotated;
  }
  return switches;
}

Instructions CompileOmflip(std::span<const int> sources) {
  const int width = static_cast<int>(sources.size());
  std::vector<Swap> stages = RouteBenes(sources);
  // An idle stage still moves bits, so it can go only with the flip that undoes it.
  while (!stages.empty()) {
    const auto middle = stages.begin() + std::ssize(stages) / 2;
    if (middle[-1].mask != 0 || middle[0].mask != 0) break;
    stages.erase(middle - 1, middle + 1);
  }
  const auto is_flip = [&](size_t stage) { return stage >= stages.size() / 2 ? 1 : 0; };
  Instructions out;
  for (size_t i = 0; i < stages.size(); i += 2) {
    out.push_back({.opcode = Opcode::kOmflip,
                   .modifier = is_flip(i) << 1 | is_flip(i + 1),
                   .control = OmegaSwitches(width, stages[i]) << width / 2 |
                              OmegaSwitches(width, stages[i + 1])});
  }
  return out;
}

void AppendInPlace(Method method, std::span<const int> sources, int target, Instructions& out) {
  const auto compile = method == Method::kGrp     ? CompileGrp
                       : method == Method::kCross ? CompileCross
                                                  : CompileOmflip;
  for (Instruction instruction : compile(sources)) {
    instruction.source = instruction.destination = target;
    out.push_back(instruction);
  }
}

// The paper's section 3.5.2. The bits bound for the right half gather at the two
// outer ends of R1:R2, so one rotation of the pair brings every bit to its half.
void AppendTwoWords(Method method, std::span<const int> sources, Instructions& out) {
  std::vector<bool> goes_right(128);
  for (const int source : sources.last(64)) goes_right[source] = true;
  const int shift = static_cast<int>(std::count(goes_right.begin(), goes_right.end() - 64, true));

  std::vector<int> position(128);  // Of each source bit, after the rotation.
  for (int half = 0; half < 2; ++half) {
    std::vector<int> order(64);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(
        order, [&](int bit) { return goes_right[64 * half + bit] == (half == 0); });
    AppendInPlace(method, order, 1 + half, out);
    for (int i = 0; i < 64; ++i) position[64 * half + order[i]] = (i + 64 - shift) % 64;
  }
  for (int half = 0; half < 2; ++half) {
    out.push_back({.opcode = Opcode::kShiftPair,
                   .modifier = shift,
                   .source = 1 + half,
                   .other_source = 2 - half,
                   .destination = 3 + half});
  }
  for (int half = 0; half < 2; ++half) {
    std::vector<int> order(64);
    for (int i = 0; i < 64; ++i) order[i] = position[sources[64 * half + i]];
    AppendInPlace(method, order, 3 + half, out);
  }
}

}  // namespace

std::string_view Name(Method method) {
  constexpr std::string_view kNames[] = {"pperm", "grp", "cross", "omflip"};
  return kNames[static_cast<int>(method)];
}

absl::StatusOr<Program> Compile(const Permutation& permutation, Method method) {
  const std::span<const int> sources = permutation.word_sources();
  Program program = {.word_bits = permutation.word_bits()};
  if (method == Method::kPperm) {
    program.instructions = CompilePperm(sources);
  } else if (!permutation.CheckOneToOne().ok()) {
    return absl::InvalidArgumentError(absl::StrCat(permutation.CheckOneToOne().message(),
                                                   "; only pperm can repeat or omit bits"));
  } else if (program.word_bits > 64) {
    AppendTwoWords(method, sources, program.instructions);
  } else {
    AppendInPlace(method, sources, 1, program.instructions);
  }
  return program;
}

}  // namespace riffle::bitperm
