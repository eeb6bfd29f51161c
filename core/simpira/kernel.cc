#include "core/simpira/kernel.h"

#include "core/base/direction.h"
#include "core/simpira/fixed_network.h"
#include "core/simpira/group.h"
#include "core/simpira/sweeps.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

template <Direction kDirection>
void Run(size_t b, uint8_t* const* rows, size_t count) {
  switch (b) {
    case 2:
      return RunFixedNetwork<2, kDirection>(rows, count);
    case 3:
      return RunFixedNetwork<3, kDirection>(rows, count);
    case 4:
      return RunFixedNetwork<4, kDirection>(rows, count);
    case 6:
      return RunFixedNetwork<6, kDirection>(rows, count);
    case 8:
      return RunFixedNetwork<8, kDirection>(rows, count);
    default:
      return RunSweeps<kDirection>(b, rows, count);
  }
}

template <size_t kRounds, Direction kDirection>
void RunRounds(const RoundKeys& keys, uint8_t* const* rows, size_t count) {
  const RowCipher<kRounds, kDirection> cipher(keys);
  ForEachGroup<kPipelineVecs>(
      rows, count, [&](uint8_t* const* group) RIFFLE_INLINE_LAMBDA { cipher.Apply(group); });
}

template <Direction kDirection>
void RunAes(const RoundKeys& keys, uint8_t* const* rows, size_t count) {
  if (keys.rounds == 12) return RunRounds<12, kDirection>(keys, rows, count);
  return RunRounds<14, kDirection>(keys, rows, count);
}

}  // namespace

const SimpiraKernel kSimpiraKernel = {Run<Direction::kForward>, Run<Direction::kInverse>,
                                      RunAes<Direction::kForward>, RunAes<Direction::kInverse>};

}  // namespace riffle::RIFFLE_BACKEND
