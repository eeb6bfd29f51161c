#include "server/pipeline/memory_guard.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/cache/system_limits.h"

namespace riffle::server {
namespace {

using std::chrono::nanoseconds;

// Faster than sockets fill new pages.
constexpr size_t kBytesPerNs = 4;
// A small request is read in less than this, so it is not refused for a large one's fault.
constexpr nanoseconds kShortestWait = std::chrono::milliseconds(1);
constexpr size_t kSmallestRise = 1 << 20;
// Waking the thread would slow a call, so it stays awake this long after one.
constexpr auto kAwakeFor = std::chrono::seconds(1);

}  // namespace

MemoryGuard::~MemoryGuard() {
  thread_.request_stop();
  Stir();
}

void MemoryGuard::Start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (intake_.IsEmpty() && budget_.used() == 0) is_stirred_.wait(false);
      is_stirred_ = false;
      for (nanoseconds slept{0}; slept < kAwakeFor && !stop.stop_requested();) {
        const nanoseconds wait = Look();
        std::this_thread::sleep_for(wait);
        slept += wait;
      }
    }
  });
}

nanoseconds MemoryGuard::Look() {
  intake_.EndLongTurns();
  const MemoryPlan plan = budget_.plan();
  const size_t resident = process_.resident_bytes();
  if (resident + kMemoryMargin / 2 > plan.high_water) process_.shrink_caches();
  if (resident <= plan.high_water) {
    last_peak_ = 0;
    return std::clamp<nanoseconds>(nanoseconds((plan.high_water - resident) / kBytesPerNs),
                                   kShortestWait, Intake::kTurnTime);
  }
  if (resident > last_peak_ + kSmallestRise) {
    last_peak_ = resident;
    Shed(plan, resident > plan.high_water + kMemoryMargin / 2);
  }
  last_peak_ = std::min(last_peak_, resident);
  return kShortestWait;
}

// It cannot tell which reads hold the memory. A call that is slow to arrive probably
// does, but a stream is more often just idle.
void MemoryGuard::Shed(const MemoryPlan& plan, bool is_urgent) {
  using enum Intake::Kind;
  using enum Intake::Whose;
  const absl::Status status = absl::ResourceExhaustedError(
      absl::StrCat("the requests that are arriving would pass the memory limit of ",
                   plan.limit >> 20, " MiB; try again, or send less at a time"));
  if (intake_.Refuse({kCall, kPublic}, kEveryones, kShortestWait, status) && !is_urgent) return;
  intake_.Refuse({kStream}, is_urgent ? kEveryones : kLatestCallers, kShortestWait, status);
}

}  // namespace riffle::server
