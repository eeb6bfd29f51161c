#ifndef RIFFLE_SERVER_GRPC_HEALTH_SERVICE_H_
#define RIFFLE_SERVER_GRPC_HEALTH_SERVICE_H_

#include <cstddef>
#include <mutex>
#include <set>
#include <string_view>

#include "grpc/health/v1/health.grpc.pb.h"

namespace riffle::server {

// gRPC's health protocol, for one grpc::Server. The built-in service would say
// SERVING for a moment at start, and its watchers would hold up a shutdown.
// Thread-safe.
class HealthService final : public grpc::health::v1::Health::CallbackService {
 public:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;

  // States only move forward.
  enum class State { kStarting, kServing, kStopping, kStopped };

  explicit HealthService(size_t max_watchers) : max_watchers_(max_watchers) {}

  // At kStopped, every Watch ends.
  void Advance(State state);

  grpc::ServerUnaryReactor* Check(grpc::CallbackServerContext* context, const Request* request,
                                  Response* response) override;
  grpc::ServerWriteReactor<Response>* Watch(grpc::CallbackServerContext* context,
                                            const Request* request) override;

 private:
  class Watcher;

  Response::ServingStatus StatusOf(std::string_view service) const;

  const size_t max_watchers_;
  // Guards the watchers' fields too.
  std::mutex mutex_;
  State state_ = State::kStarting;
  std::set<Watcher*> watchers_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_GRPC_HEALTH_SERVICE_H_
