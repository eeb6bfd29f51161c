#include "core/cache/planner.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <queue>

namespace riffle {
namespace {

constexpr double kPaybackSeconds = 3600;
constexpr double kHeldBonus = 1.25;

// A claim's next steps, up to `end`, to be granted together.
struct Bid {
  double density;
  size_t claim;
  size_t end;
  size_t bytes;

  bool operator<(const Bid& other) const { return density < other.density; }
};

// A poor step can lead to a good one, so this weighs every run of steps that fits.
std::optional<Bid> BestBid(const Claim& claim, size_t index, size_t granted, size_t room) {
  std::optional<Bid> best;
  size_t bytes = 0;
  double saved = 0;
  // Of the steps since the last that was worth building up to.
  double profit_ns = 0;
  for (size_t i = granted; i < claim.steps.size(); ++i) {
    const Claim::Step& step = claim.steps[i];
    bytes += step.bytes;
    if (bytes > room) break;
    if (i == 0 && claim.is_pinned) return Bid{std::numeric_limits<double>::max(), index, 1, bytes};
    const bool is_held = i < claim.held;
    const double build_ns = step.build_ns - (i > claim.held ? claim.steps[i - 1].build_ns : 0);
    saved += step.saved_ns_per_second * (is_held ? kHeldBonus : 1);
    if (!is_held) {
      profit_ns += step.saved_ns_per_second * kPaybackSeconds - std::max(build_ns, 0.0);
      if (profit_ns <= 0) continue;
      profit_ns = 0;
    }
    const Bid bid = {saved / static_cast<double>(bytes), index, i + 1, bytes};
    if (!best.has_value() || *best < bid) best = bid;
  }
  return best;
}

}  // namespace

std::vector<size_t> PlanMemory(std::span<const Claim> claims, size_t budget) {
  std::vector<size_t> granted(claims.size());
  std::priority_queue<Bid> bids;
  const auto ask = [&](size_t i) {
    if (const std::optional<Bid> bid = BestBid(claims[i], i, granted[i], budget)) bids.push(*bid);
  };
  for (size_t i = 0; i < claims.size(); ++i) ask(i);
  while (!bids.empty()) {
    const Bid bid = bids.top();
    bids.pop();
    if (bid.bytes <= budget) {
      budget -= bid.bytes;
      granted[bid.claim] = bid.end;
    }
    ask(bid.claim);
  }
  return granted;
}

}  // namespace riffle
