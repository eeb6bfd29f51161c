#include "core/fastprp/constant_time/constant_time_prp.h"

#include <algorithm>

#include "core/base/constant_time.h"
#include "core/base/status_macros.h"
#include "core/fastprp/constant_time/kernel.h"
#include "core/fastprp/constant_time/padding.h"

namespace riffle {
namespace {

constexpr size_t kLanes = ConstantTimeKernel::kLanes;

bool AreAllBelow(uint64_t n, std::span<const uint64_t> values) {
  ct::Mask are_below = ~ct::Mask{0};
  for (const uint64_t value : values) are_below &= ct::Less(value, n);
  return ct::Declassify(are_below) != 0;
}

// Takes at most kLanes values, and returns how many overflowed.
absl::StatusOr<size_t> ApplyToGroup(const FastPrp& prp, const Padding& padding, Direction direction,
                                    std::span<uint64_t> values, CancelCheck cancel) {
  absl::Status status;
  auto is_cancelled = [&] { return !(status = cancel()).ok(); };
  const ConstantTimeKernel& kernel = ConstantTimeKernelFor(prp.backend());
  const auto walk = direction == Direction::kForward ? kernel.permute : kernel.unpermute;
  ct::Mask overflowed[kLanes];
  walk(prp.ExposeView(), padding, values.data(), overflowed, values.size(),
       Interrupt::From(is_cancelled));
  RIFFLE_RETURN_IF_ERROR(status);

  ct::DeclassifyMemory(overflowed, values.size() * sizeof(ct::Mask));
  size_t overflows = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (overflowed[i] == 0) continue;
    ++overflows;
    RIFFLE_RETURN_IF_ERROR(prp.Apply(direction, values.subspan(i, 1), cancel));
  }
  return overflows;
}

absl::StatusOr<size_t> ApplyToGroups(const FastPrp& prp, const Padding& padding,
                                     Direction direction, std::span<uint64_t> values,
                                     CancelCheck cancel) {
  size_t overflows = 0;
  for (size_t done = 0; done < values.size(); done += kLanes) {
    if (done > 0) RIFFLE_RETURN_IF_ERROR(cancel());
    const auto group = values.subspan(done, std::min(kLanes, values.size() - done));
    RIFFLE_ASSIGN_OR_RETURN(const size_t more,
                            ApplyToGroup(prp, padding, direction, group, cancel));
    overflows += more;
  }
  return overflows;
}

absl::StatusOr<size_t> Apply(const FastPrp& prp, const Padding& padding, Direction direction,
                             std::span<uint64_t> values, CancelCheck cancel) {
  if (!AreAllBelow(prp.n(), values)) {
    return absl::OutOfRangeError("a value is not below the domain's size");
  }
  absl::StatusOr<size_t> overflows = ApplyToGroups(prp, padding, direction, values, cancel);
  // A half-permuted batch must not be taken for a result.
  if (!overflows.ok()) std::ranges::fill(values, 0);
  return overflows;
}

}  // namespace

absl::StatusOr<size_t> ApplyInConstantTime(const FastPrp& prp, Direction direction,
                                           std::span<uint64_t> values, CancelCheck cancel) {
  return Apply(prp, PaddingFor(prp.ExposeView()), direction, values, cancel);
}

absl::StatusOr<size_t> ApplyWithPaddingForTest(const FastPrp& prp, const Padding& padding,
                                               Direction direction, std::span<uint64_t> values) {
  return Apply(prp, padding, direction, values, NeverCancel);
}

}  // namespace riffle
