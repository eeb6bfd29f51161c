#include "core/randen/randen.h"

#include <cstring>

#include "core/aes/backend.h"
#include "core/base/status_macros.h"
#include "core/keys/secret.h"
#include "core/randen/kernel.h"

namespace riffle {
namespace {

// A state does not fit in registers, so a kernel leaves blocks on the stack,
// among them the old hidden block, which would undo the feed-forward. This
// function's frame lies where the kernel's was. A test checks that it is enough.
[[gnu::noinline]] void WipeKernelStack() {
  uint8_t frame[2048];
  Wipe(frame, sizeof(frame));
}

}  // namespace

absl::StatusOr<Randen> Randen::Create() {
  RIFFLE_RETURN_IF_ERROR(ActiveBackend().status());
  return Randen(RandenKernelFor(*ActiveBackend()));
}

void Randen::Permute(const RandenKeys& keys, RandenState& state) const {
  // A second feed-forward cancels the first.
  uint8_t hidden[RandenState::kHiddenBytes];
  std::memcpy(hidden, state.bytes, sizeof(hidden));
  Generate(keys, state, 1, nullptr);
  for (size_t i = 0; i < sizeof(hidden); ++i) state.bytes[i] ^= hidden[i];
}

void Randen::Generate(const RandenKeys& keys, RandenState& state, size_t count,
                      uint8_t* out) const {
  kernel_->generate(keys, state, count, out);
}

void Randen::Generate(const RandenKeys& keys, RandenPair& pair, size_t count, uint8_t* out) const {
  kernel_->generate_pair(keys, pair, count, out);
  WipeKernelStack();
}

}  // namespace riffle
