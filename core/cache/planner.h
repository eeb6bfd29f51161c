#ifndef RIFFLE_CORE_CACHE_PLANNER_H_
#define RIFFLE_CORE_CACHE_PLANNER_H_

#include <cstddef>
#include <span>
#include <vector>

namespace riffle {

// One cache's case for memory.
struct Claim {
  struct Step {
    size_t bytes;
    // Recent traffic times the time that the step saves a value.
    double saved_ns_per_second;
    // Several steps are built together for the cost of the last.
    double build_ns;
  };

  // In the order in which they must be taken.
  std::vector<Step> steps;
  // How many it has now.
  size_t held = 0;
  // Whether its first step comes before every other claim's.
  bool is_pinned = false;
};

// PlanMemory returns how many steps each claim should have, within `budget` bytes.
//
// Steps are granted in order of time saved for each byte. One that is not yet
// held must repay its build within an hour. One that is held counts for a
// quarter more, so that near ties do not cause rebuilds.
std::vector<size_t> PlanMemory(std::span<const Claim> claims, size_t budget);

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_PLANNER_H_
