#ifndef RIFFLE_SERVER_PIPELINE_WORKER_POOL_H_
#define RIFFLE_SERVER_PIPELINE_WORKER_POOL_H_

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "core/base/mutex.h"

namespace riffle::server {

// A fixed number of threads behind a bounded queue. Thread-safe.
class WorkerPool {
 public:
  class Task {
   public:
    virtual bool IsAbandoned() = 0;
    // Called exactly once. It returns at once if the task is abandoned.
    virtual void Run() = 0;

   protected:
    ~Task() = default;
  };

  // Each thread first calls `on_start`.
  WorkerPool(size_t threads, size_t max_queue, const std::function<void()>& on_start)
      : max_queue_(max_queue) {
    while (threads_.size() < threads) {
      threads_.emplace_back([this, on_start] {
        on_start();
        while (Task* task = Take()) task->Run();
      });
    }
  }

  // Runs what is queued first.
  ~WorkerPool() {
    {
      const MutexLock lock(mutex_);
      is_stopping_ = true;
    }
    changed_.notify_all();
  }

  // TrySubmit returns false if the queue is full of tasks that are still wanted.
  bool TrySubmit(Task& task) {
    Task* abandoned = nullptr;
    {
      const MutexLock lock(mutex_);
      if (queue_.size() == max_queue_) {
        const auto found = std::ranges::find_if(queue_, &Task::IsAbandoned);
        if (found == queue_.end()) return false;
        abandoned = *found;
        queue_.erase(found);
      }
      queue_.push_back(&task);
    }
    changed_.notify_one();
    if (abandoned != nullptr) abandoned->Run();
    return true;
  }

 private:
  Task* Take() {
    const MutexLock lock(mutex_);
    while (!is_stopping_ && queue_.empty()) changed_.wait(mutex_);
    if (queue_.empty()) return nullptr;
    Task* task = queue_.front();
    queue_.pop_front();
    return task;
  }

  const size_t max_queue_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task*> queue_ ABSL_GUARDED_BY(mutex_);
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  // Last, so that they are joined first.
  std::vector<std::jthread> threads_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_PIPELINE_WORKER_POOL_H_
