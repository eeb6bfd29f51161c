// gRPC's default poller passes each call from thread to thread. Its older one reads,
// handles and answers a call on one, which is quicker.

#ifndef RIFFLE_SERVER_GRPC_POLLER_H_
#define RIFFLE_SERVER_GRPC_POLLER_H_

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "grpc/health/v1/health.grpc.pb.h"

namespace riffle::server {

// PreferOlderPoller must come before any thread or use of gRPC. It leaves a user's
// setting alone, even an empty one. A gRPC without these names logs them and goes on.
inline void PreferOlderPoller() {
  setenv("GRPC_EXPERIMENTS", "-event_engine_client,-event_engine_listener", /*replace=*/0);
}

// After a second with no call, each thread of the older poller sleeps for 100 ms,
// and a call that came then would wait. While this lives, health checks keep one awake.
class Heartbeat {
 public:
  // All servers in a process share those threads, so a channel to any will do.
  explicit Heartbeat(std::shared_ptr<grpc::Channel> channel)
      : health_(std::move(channel)), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

 private:
  static constexpr auto kInterval = std::chrono::milliseconds(500);

  void Run(const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    while (!stopped.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
      grpc::ClientContext context;
      context.set_deadline(std::chrono::system_clock::now() + kInterval);
      grpc::health::v1::HealthCheckResponse response;
      health_.Check(&context, {}, &response);
    }
  }

  grpc::health::v1::Health::Stub health_;
  std::jthread thread_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_GRPC_POLLER_H_
