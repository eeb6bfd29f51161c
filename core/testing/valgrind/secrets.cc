#include "core/testing/valgrind/secrets.h"

#include <valgrind/memcheck.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/log/check.h"
#include "core/base/constant_time.h"
#include "gtest/gtest.h"

namespace riffle {
namespace {

// The reports that CountLeaks has handed to a test to judge.
size_t counted_reports = 0;

size_t AllReports() { return VALGRIND_COUNT_ERRORS; }

class ValgrindEnvironment : public testing::Environment {
  // Anywhere else, every count would be zero.
  void SetUp() override { CHECK(RUNNING_ON_VALGRIND) << "this test runs only under Valgrind"; }
  void TearDown() override {
    EXPECT_EQ(AllReports(), counted_reports) << "Valgrind objected to code outside CountLeaks";
  }
};

[[maybe_unused]] const testing::Environment* const kEnvironment =
    testing::AddGlobalTestEnvironment(new ValgrindEnvironment);

}  // namespace

void MarkSecret(const void* data, size_t size) { VALGRIND_MAKE_MEM_UNDEFINED(data, size); }

void MarkPublic(const void* data, size_t size) { VALGRIND_MAKE_MEM_DEFINED(data, size); }

bool IsSecret(const void* data, size_t size) {
  std::vector<uint8_t> undefined_bits(size);
  CHECK_EQ(VALGRIND_GET_VBITS(data, undefined_bits.data(), size), 1U);
  return std::ranges::any_of(undefined_bits, [](uint8_t bits) { return bits != 0; });
}

size_t CountLeaks(absl::FunctionRef<void()> work) {
  const size_t before = AllReports();
  work();
  const size_t leaks = AllReports() - before;
  counted_reports += leaks;
  return leaks;
}

size_t CountExpectedLeaks(absl::FunctionRef<void()> work) {
  // run.sh drops what Valgrind says between these two lines.
  VALGRIND_PRINTF("start of expected leaks\n");
  const size_t leaks = CountLeaks(work);
  VALGRIND_PRINTF("end of expected leaks\n");
  return leaks;
}

// Replaces the weak definition, which does nothing.
void ct::DeclassifyMemory(const void* data, size_t size) { MarkPublic(data, size); }

}  // namespace riffle
