#include "core/base/constant_time.h"

#include <algorithm>

#include "core/testing/testing.h"

namespace riffle::ct {
namespace {

TEST(ConstantTimeTest, AgreesWithTheOrdinaryOperatorsAtTheExtremes) {
  constexpr uint64_t kTop = uint64_t{1} << 63;
  constexpr uint64_t kValues[] = {0, 1, 2, 1U << 31, kTop - 1, kTop, kTop + 1, ~1ULL, ~0ULL};
  for (const uint64_t a : kValues) {
    for (const uint64_t b : kValues) {
      EXPECT_EQ(Less(a, b), a < b ? ~0ULL : 0);
      EXPECT_EQ(Equal(a, b), a == b ? ~0ULL : 0);
      EXPECT_EQ(Min(a, b), std::min(a, b));
      EXPECT_EQ(BitAt(a, b % 64), a >> b % 64 & 1);
      EXPECT_EQ(Select(FromBit(1), a, b), a);
      EXPECT_EQ(Select(FromBit(0), a, b), b);
    }
  }
}

}  // namespace
}  // namespace riffle::ct
