#include "absl/status/status.h"
#include "core/aes/backend.h"
#include "gmock/gmock.h"

namespace {

// Skips every test if the backend that was forced is one this CPU lacks.
class BackendGuard : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    const absl::Status status = riffle::ActiveBackend().status();
    if (absl::IsFailedPrecondition(status)) GTEST_SKIP() << status.message();
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new BackendGuard);
  return RUN_ALL_TESTS();
}
