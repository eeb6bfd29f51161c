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
      return RunSweeps<kSweepVecs, kDirection>(b, rows, count);
  }
}

template <typename Transform>
RIFFLE_INLINE void TransformBlocks(uint8_t* const* rows, size_t count, Transform transform) {
  ForEachGroup<kPipelineVecs>(rows, count, [&](uint8_t* const* group) RIFFLE_INLINE_LAMBDA {
    Vec column[kPipelineVecs];
    LoadColumn(group, 0, column);
    transform(column);
    StoreColumn(column, group, 0);
  });
}

void Encrypt(const RoundKeys& keys, uint8_t* const* rows, size_t count) {
  const Cipher cipher(keys);
  TransformBlocks(rows, count, [&](auto& column) RIFFLE_INLINE_LAMBDA { cipher.Encrypt(column); });
}

void Decrypt(const RoundKeys& keys, uint8_t* const* rows, size_t count) {
  const InverseCipher cipher(keys);
  TransformBlocks(rows, count, [&](auto& column) RIFFLE_INLINE_LAMBDA { cipher.Decrypt(column); });
}

}  // namespace

const SimpiraKernel kSimpiraKernel = {Run<Direction::kForward>, Run<Direction::kInverse>, Encrypt,
                                      Decrypt};

}  // namespace riffle::RIFFLE_BACKEND
