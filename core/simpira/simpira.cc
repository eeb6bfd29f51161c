#include "core/simpira/simpira.h"

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/simpira/kernel.h"

namespace riffle {
namespace {

// For b = 1, Simpira is AES of 12 rounds, with the constants C(1, 1) to C(6, 1)
// as the keys of the odd rounds and zero for the rest.
constexpr RoundKeys kOneBlockKeys = [] {
  RoundKeys keys = {.words = {}, .rounds = 12};
  for (uint32_t c = 1; c <= 6; ++c) {
    for (uint32_t i = 0; i < 4; ++i) keys.words[4 * (2 * c - 1) + i] = 0x10 * i ^ c ^ 1;
  }
  return keys;
}();

}  // namespace

absl::StatusOr<Simpira> Simpira::Create(size_t b) {
  if (b < 1 || b > kMaxB) {
    return absl::InvalidArgumentError(
        absl::StrCat("Simpira permutes 1 to ", kMaxB, " blocks of 16 bytes, not ", b));
  }
  RIFFLE_RETURN_IF_ERROR(ActiveBackend().status());
  return Simpira(b, *ActiveBackend());
}

void Simpira::Apply(Direction direction, std::span<uint8_t* const> inputs) const {
  const SimpiraKernel& kernel = SimpiraKernelFor(backend_);
  const bool is_forward = direction == Direction::kForward;
  if (b_ == 1) {
    (is_forward ? kernel.encrypt : kernel.decrypt)(kOneBlockKeys, inputs.data(), inputs.size());
  } else {
    (is_forward ? kernel.permute : kernel.unpermute)(b_, inputs.data(), inputs.size());
  }
}

}  // namespace riffle
