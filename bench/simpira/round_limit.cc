#include "bench/simpira/round_limit.h"

#include "core/aes/rounds.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

size_t Run() {
  constexpr size_t kSteps = 1000;
  const Vec key = CounterVec(0);
  Vec counter = key;
  Vec vecs[kPipelineVecs];
  TakeCounters(counter, vecs);
  for (size_t step = 0; step < kSteps; ++step) {
    FeistelSteps<kPipelineVecs>(
        [&](size_t i) RIFFLE_INLINE_LAMBDA { return FeistelStep{vecs[i], key, &vecs[i]}; });
  }
  char results[sizeof(vecs)];
  StoreVecs(vecs, results);
  asm volatile("" : : "r"(results) : "memory");
  return 2 * kSteps * kPipelineBlocks;
}

}  // namespace

const RoundLimitKernel kRoundLimitKernel = {Run};

}  // namespace riffle::RIFFLE_BACKEND
