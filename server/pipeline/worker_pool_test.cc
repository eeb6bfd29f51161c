#include "server/pipeline/worker_pool.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <latch>
#include <optional>
#include <string>

#include "core/testing/testing.h"

namespace riffle::server {
namespace {

using namespace std::chrono_literals;

// One slot, and a clock that only the tasks move. Each millisecond of work leaves its
// task's letter in the trace. Task W first waits for task B to end.
class WorkerPoolTest : public testing::Test {
 protected:
  struct FakeTask final : WorkerPool::Task {
    FakeTask(WorkerPoolTest& owner, char name, int milliseconds)
        : test(owner), letter(name), steps(milliseconds) {}

    bool IsAbandoned() override { return false; }
    void Drop() override { test.dropped += letter; }
    void Run() override {
      test.gate_.wait();
      if (letter == 'W') WorkerPool::StandAside([this] { test.built_.wait(); });
      for (int i = 0; i < steps; ++i) {
        test.trace_ += letter;
        test.now_ = test.now_.load() + 1ms;
        if (test.trace_.size() == test.arrival_time) test.arrival();
        WorkerPool::GiveWay();
      }
      if (letter == 'B') test.built_.count_down();
    }

    WorkerPoolTest& test;
    char letter;
    int steps;
  };

  void Submit(std::string_view caller, char letter, int milliseconds) {
    pool_->Submit(tasks_.emplace_back(*this, letter, milliseconds), caller);
  }
  std::string Finish() {
    gate_.count_down();
    pool_.reset();
    return trace_;
  }

  std::string dropped;
  size_t arrival_time = 0;
  std::function<void()> arrival;

 private:
  std::atomic<std::chrono::nanoseconds> now_{1h};
  std::latch gate_{1};
  std::latch built_{1};
  std::string trace_;
  std::deque<FakeTask> tasks_;
  std::optional<WorkerPool> pool_{std::in_place, 1, 20, [this] { return Time(now_.load()); }};
};

TEST_F(WorkerPoolTest, CallersShareEquallyHoweverManyTasksTheyHave) {
  for (int i = 0; i < 15; ++i) Submit("hog", 'h', 1000);
  Submit("other", 'o', 1000);
  const std::string trace = Finish();
  EXPECT_EQ(trace.size(), 16'000);
  EXPECT_NEAR(trace.rfind('o'), 2000, 20);
}

TEST_F(WorkerPoolTest, OneCallersShortTaskDoesNotWaitForItsLongOne) {
  Submit("a", 'L', 10);
  Submit("a", 's', 2);
  EXPECT_EQ(Finish(), "LLLLLssLLLLL");
}

TEST_F(WorkerPoolTest, AQuietCallerGoesAtOnceButHasSavedUpLittle) {
  Submit("hog", 'h', 1000);
  arrival_time = 500;
  arrival = [this] { Submit("quiet", 'q', 100); };
  const std::string trace = Finish();
  EXPECT_EQ(trace.find('q'), 500);
  EXPECT_LE(trace.find('h', 500), 520);
}

TEST_F(WorkerPoolTest, ATaskThatWaitsForAnotherLendsItItsSlot) {
  Submit("a", 'W', 2);
  Submit("a", 'B', 12);
  EXPECT_EQ(Finish(), "BBBBBBBBBBBBWW");
}

TEST_F(WorkerPoolTest, AFullQueueDropsFromTheCallerThatFilledIt) {
  for (char letter = 'a'; letter <= 'v'; ++letter) Submit("hog", letter, 1);
  EXPECT_EQ(dropped, "v");
  Submit("other", 'X', 1);
  EXPECT_EQ(dropped, "vu");
  EXPECT_EQ(std::ranges::count(Finish(), 'X'), 1);
}

}  // namespace
}  // namespace riffle::server
