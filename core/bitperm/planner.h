#ifndef RIFFLE_CORE_BITPERM_PLANNER_H_
#define RIFFLE_CORE_BITPERM_PLANNER_H_

#include <optional>

#include "core/bitperm/permutation.h"
#include "core/bitperm/plan.h"

namespace riffle::bitperm {

// MakePlan returns nothing if `strategy` cannot express `permutation`.
std::optional<Plan> MakePlan(const Permutation& permutation, Strategy strategy);

// WordCost estimates the cycles from one word's input to its result.
int WordCost(const Plan& plan);

// VectorCost estimates the quarter cycles that each vector of an array takes.
int VectorCost(const Plan& plan);

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_PLANNER_H_
