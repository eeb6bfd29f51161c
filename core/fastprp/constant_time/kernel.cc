#include "core/fastprp/constant_time/kernel.h"

#include "core/fastprp/constant_time/cached_step.h"
#include "core/fastprp/constant_time/padded_lane.h"
#include "core/fastprp/constant_time/padded_scanner.h"
#include "core/fastprp/constant_time/scanned_step.h"
#include "core/fastprp/constant_time/word_walk.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

class PaddedWalk {
 public:
  PaddedWalk(const PermutationView& view, const Padding& padding, Interrupt interrupt)
      : view_(view), padding_(padding), scanner_(*view.keys, interrupt) {}

  void Permute(PaddedLanes& lanes) {
    for (size_t depth = 0; depth < padding_.long_levels; ++depth) {
      if (depth < padding_.cached_levels) {
        CachedStep(scanner_, view_, padding_, depth).Permute(lanes);
      } else {
        ScannedStep(scanner_, view_, padding_, depth).Permute(lanes);
      }
      if (scanner_.interrupted()) return;
    }
    for (size_t i = 0; i < lanes.count; ++i) WalkWords(lanes[i]).Permute();
  }

  void Unpermute(PaddedLanes& lanes) { UnpermuteFrom(0, lanes); }

 private:
  void UnpermuteFrom(size_t depth, PaddedLanes& lanes) {
    if (depth < padding_.cached_levels) return UnpermuteThrough<CachedStep>(depth, lanes);
    if (depth < padding_.long_levels) return UnpermuteThrough<ScannedStep>(depth, lanes);
    UnpermuteWords(lanes);
  }

  // These two stay apart so that each frame of the recursion holds only its own step.
  template <typename Step>
  __attribute__((noinline)) void UnpermuteThrough(size_t depth, PaddedLanes& lanes) {
    Step step(scanner_, view_, padding_, depth);
    step.FollowTokens(lanes);
    if (!scanner_.interrupted()) UnpermuteFrom(depth + 1, lanes);
    if (!scanner_.interrupted()) step.Climb(lanes);
  }
  __attribute__((noinline)) void UnpermuteWords(PaddedLanes& lanes) {
    for (size_t i = 0; i < lanes.count; ++i) WalkWords(lanes[i]).Unpermute();
  }

  WordWalk WalkWords(PaddedLane& lane) const {
    return {scanner_.stream(), view_.n, padding_, lane};
  }

  const PermutationView& view_;
  const Padding& padding_;
  PaddedScanner scanner_;
};

template <auto kDirection>
void Walk(const PermutationView& view, const Padding& padding, uint64_t* values,
          ct::Mask* overflowed, size_t count, Interrupt interrupt) {
  PaddedLanes lanes;
  lanes.count = count;
  for (size_t i = 0; i < count; ++i) lanes[i] = {.partition = {0, view.n}, .position = values[i]};
  PaddedWalk walk(view, padding, interrupt);
  (walk.*kDirection)(lanes);
  for (size_t i = 0; i < count; ++i) {
    overflowed[i] = lanes[i].overflowed;
    values[i] = ct::Select(overflowed[i], values[i], lanes[i].position);
  }
}

}  // namespace

const ConstantTimeKernel kConstantTimeKernel = {Walk<&PaddedWalk::Permute>,
                                                Walk<&PaddedWalk::Unpermute>};

}  // namespace riffle::RIFFLE_BACKEND
