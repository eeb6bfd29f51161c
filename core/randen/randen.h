#ifndef RIFFLE_CORE_RANDEN_RANDEN_H_
#define RIFFLE_CORE_RANDEN_RANDEN_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "core/randen/state.h"

namespace riffle {

struct RandenKernel;

// The permutation and the generator of Randen (Wassenberg et al.,
// arXiv:1810.02227), on the process's ActiveBackend. No branch or address
// depends on the keys or the state. Most callers want a RandomStream.
class Randen {
 public:
  // Create fails only if there is no ActiveBackend.
  static absl::StatusOr<Randen> Create();

  // Permute applies the 17 Feistel rounds.
  void Permute(const RandenKeys& keys, RandenState& state) const;

  // Generate does this `count` times: it permutes each state, XORs the old
  // hidden block into the new one, and appends the kOutputBytes that follow the
  // hidden blocks to `out`, unless that is null.
  void Generate(const RandenKeys& keys, RandenState& state, size_t count, uint8_t* out) const;
  // The same for a pair. It also wipes the stack that it used.
  void Generate(const RandenKeys& keys, RandenPair& pair, size_t count, uint8_t* out) const;

 private:
  explicit Randen(const RandenKernel& kernel) : kernel_(&kernel) {}

  const RandenKernel* kernel_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_RANDEN_RANDEN_H_
