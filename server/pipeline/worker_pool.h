#ifndef RIFFLE_SERVER_PIPELINE_WORKER_POOL_H_
#define RIFFLE_SERVER_PIPELINE_WORKER_POOL_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/mutex.h"
#include "server/pipeline/clock.h"

namespace riffle::server {

// Runs a fixed number of tasks at a time, and shares that time equally among callers,
// and among one caller's tasks. A long task need not be able to stop and resume: it
// calls GiveWay now and then, and waits there, on its own thread, while others run.
// Thread-safe.
class WorkerPool {
 public:
  // Exactly one of Run and Drop is called.
  class Task {
   public:
    virtual bool IsAbandoned() = 0;
    virtual void Run() = 0;
    // The queue is full.
    virtual void Drop() = 0;

   protected:
    ~Task() = default;
  };

  // A task runs for this long before it gives way to an equal.
  static constexpr auto kSlice = std::chrono::milliseconds(5);

  WorkerPool(size_t slots, size_t max_queue, TimeSource clock);
  // Runs what is queued first.
  ~WorkerPool();

  // A full queue drops a task that is abandoned, or else the newest of the caller that
  // has the most, which may be this one.
  void Submit(Task& task, std::string_view caller);

  // GiveWay does nothing outside a pool's thread. No lock may be held across it.
  static void GiveWay();
  // StandAside calls `wait`, and meanwhile lets another task have the caller's slot.
  static void StandAside(absl::FunctionRef<void()> wait);

 private:
  struct Worker;
  // A task's place in line. It has a worker once it has begun.
  struct Ticket {
    uint64_t number;
    Task* task;
    Worker* worker;
  };
  // One caller's.
  struct Lane {
    std::chrono::nanoseconds used{0};
    std::deque<Ticket> queued;
    std::deque<Ticket> paused;
    size_t begun = 0;
  };
  struct Worker {
    WorkerPool& pool;
    std::condition_variable_any wake;
    // Null while it is idle or paused.
    Task* running = nullptr;
    Lane* lane = nullptr;
    Time slice_start;
    Time charged_until;
  };

  void Work(Worker& worker);
  void Pause(Worker& worker);
  void WaitWithoutSlot(Worker& worker, absl::FunctionRef<void()> wait);
  void Rejoin(Worker& worker, Task* task) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Charge(Worker& worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Task* TakeExcess(Lane& submitter) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RetireIfEmpty(Lane& lane) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool MayBegin(const Lane& lane) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Lane* NextLane() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void FillSlots() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  static thread_local Worker* current_;

  const size_t max_queue_;
  const TimeSource clock_;
  // It guards the fields of lanes and workers too.
  Mutex mutex_;
  size_t free_slots_ ABSL_GUARDED_BY(mutex_);
  size_t queued_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t tickets_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, Lane, std::less<>> lanes_ ABSL_GUARDED_BY(mutex_);
  // Those that have tasks.
  std::vector<Lane*> active_ ABSL_GUARDED_BY(mutex_);
  // The time of the active lane that has had least. It never falls.
  std::chrono::nanoseconds least_used_ ABSL_GUARDED_BY(mutex_){0};
  // The latest to finish is last, and is taken first, so that few stacks are touched.
  std::vector<Worker*> idle_ ABSL_GUARDED_BY(mutex_);
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::deque<Worker> workers_;
  // Last, so that they are joined first.
  std::vector<std::jthread> threads_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_WORKER_POOL_H_
