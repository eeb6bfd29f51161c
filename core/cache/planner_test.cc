#include "core/cache/planner.h"

#include <random>
#include <vector>

#include "core/testing/testing.h"

namespace riffle {
namespace {

using ::testing::ElementsAre;

// Each step doubles in size, and saves half of what the last did.
Claim Halving(double traffic, size_t held = 0) {
  Claim claim = {.held = held};
  for (int i = 0; i < 4; ++i) {
    claim.steps.push_back({size_t{100} << i, traffic * (800 >> i), 1e6 * (i + 1)});
  }
  return claim;
}

std::vector<size_t> Plan(const std::vector<Claim>& claims, size_t budget) {
  return PlanMemory(claims, budget);
}

TEST(PlannerTest, SharesByTimeSavedForEachByte) {
  EXPECT_THAT(Plan({Halving(2000), Halving(100)}, 800), ElementsAre(3, 1));
  EXPECT_THAT(Plan({Halving(100), Halving(100)}, 800), ElementsAre(2, 2));
  EXPECT_THAT(Plan({Halving(2000), Halving(100)}, 99), ElementsAre(0, 0));
}

TEST(PlannerTest, BuildsOnlyWhatRepaysItselfButKeepsWhatIsBuilt) {
  EXPECT_THAT(Plan({Halving(1), Halving(0), Halving(0, 3)}, 1 << 20), ElementsAre(2, 0, 3));
}

TEST(PlannerTest, ANearTieStaysWithTheHolder) {
  EXPECT_THAT(Plan({Halving(110, 1), Halving(100, 2)}, 400), ElementsAre(1, 2));
  EXPECT_THAT(Plan({Halving(140, 1), Halving(100, 2)}, 400), ElementsAre(2, 1));
}

TEST(PlannerTest, LooksPastAPoorStep) {
  const Claim hidden_gem = {.steps = {{100, -5, 0}, {100, 1e9, 0}}};
  EXPECT_THAT(Plan({Halving(1000), hidden_gem}, 300), ElementsAre(1, 2));
}

TEST(PlannerTest, APinnedFirstStepComesFirst) {
  Claim pinned = Halving(0);
  pinned.is_pinned = true;
  EXPECT_THAT(Plan({Halving(1e9), pinned}, 150), ElementsAre(0, 1));
}

TEST(PlannerTest, NeverExceedsTheBudgetNorLeavesRoomForAnotherStep) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<Claim> claims;
    while (claims.size() < 20) claims.push_back(Halving(20 + random() % 10'000, random() % 5));
    const size_t budget = random() % 30'000;
    const std::vector<size_t> plan = Plan(claims, budget);
    size_t used = 0;
    for (const size_t steps : plan) used += (size_t{100} << steps) - 100;
    ASSERT_LE(used, budget);
    for (const size_t steps : plan) ASSERT_TRUE(steps == 4 || used + (100 << steps) > budget);
  }
}

}  // namespace
}  // namespace riffle
