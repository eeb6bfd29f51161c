#include "server/grpc/health_service.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "google/protobuf/descriptor.h"

namespace riffle::server {

class HealthService::Watcher final : public grpc::ServerWriteReactor<Response> {
 public:
  Watcher(HealthService& health, const std::string& service) : health_(health), service_(service) {
    const std::lock_guard lock(health_.mutex_);
    if (health_.watchers_.size() == health_.max_watchers_) {
      End({grpc::RESOURCE_EXHAUSTED, "the limit on open streams is reached (max_streams)"});
      return;
    }
    health_.watchers_.insert(this);
    Update();
  }

  // The lock is held.
  void Update() {
    if (is_writing_ || has_ended_) return;
    const Response::ServingStatus status = health_.StatusOf(service_);
    if (status != sent_.status()) {
      sent_.set_status(status);
      is_writing_ = true;
      StartWrite(&sent_);
    } else if (health_.state_ == State::kStopped) {
      End({grpc::UNAVAILABLE, "the server is stopping"});
    }
  }

 private:
  void End(const grpc::Status& status) {
    if (!has_ended_) Finish(status);
    has_ended_ = true;
  }
  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(health_.mutex_);
    is_writing_ = false;
    ok ? Update() : End(grpc::Status::CANCELLED);
  }
  void OnCancel() override {
    const std::lock_guard lock(health_.mutex_);
    End(grpc::Status::CANCELLED);
  }
  void OnDone() override {
    {
      const std::lock_guard lock(health_.mutex_);
      health_.watchers_.erase(this);
    }
    delete this;
  }

  HealthService& health_;
  // The request's, which outlives the reactor.
  const std::string& service_;
  Response sent_;
  bool is_writing_ = false;
  bool has_ended_ = false;
};

void HealthService::Advance(State state) {
  const std::lock_guard lock(mutex_);
  state_ = std::max(state_, state);
  for (Watcher* watcher : watchers_) watcher->Update();
}

HealthService::Response::ServingStatus HealthService::StatusOf(std::string_view service) const {
  if (service == "liveness") return Response::SERVING;
  const bool is_known =
      service.empty() ||
      (absl::StartsWith(service, "riffle.v1.") &&
       google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service) != nullptr);
  if (!is_known) return Response::SERVICE_UNKNOWN;
  return state_ == State::kServing ? Response::SERVING : Response::NOT_SERVING;
}

grpc::ServerUnaryReactor* HealthService::Check(grpc::CallbackServerContext* context,
                                               const Request* request, Response* response) {
  {
    const std::lock_guard lock(mutex_);
    response->set_status(StatusOf(request->service()));
  }
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  reactor->Finish(response->status() == Response::SERVICE_UNKNOWN
                      ? grpc::Status(grpc::NOT_FOUND, "there is no such service")
                      : grpc::Status::OK);
  return reactor;
}

grpc::ServerWriteReactor<HealthService::Response>* HealthService::Watch(
    grpc::CallbackServerContext* /*context*/, const Request* request) {
  return new Watcher(*this, request->service());
}

}  // namespace riffle::server
