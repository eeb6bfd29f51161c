// Carries each kind of RPC through the pipeline, with gRPC's callback API. A call
// that is waiting, for a pool or for its reader, holds no thread.

#ifndef RIFFLE_SERVER_SERVICE_REACTORS_H_
#define RIFFLE_SERVER_SERVICE_REACTORS_H_

#include <optional>
#include <string>
#include <utility>

#include "google/protobuf/arena.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "server/service/call.h"
#include "server/service/handlers.h"
#include "server/service/pipeline.h"

namespace riffle::server {

// The way in that a set of services is behind.
struct Entrance {
  Pipeline& pipeline;
  std::string listener;
  // Whether clients present certificates.
  bool has_certificates = false;
  // Whether this process is the caller.
  bool is_in_process = false;
};

grpc::Status ToGrpc(const absl::Status& status);

class GrpcTransport : public Transport {
 public:
  const Identity& identity() const final { return identity_; }
  absl::Status CheckWanted() final;

 protected:
  GrpcTransport(const Entrance& entrance, grpc::CallbackServerContext& context);
  ~GrpcTransport() = default;

  // OpenStream returns the error to finish with, which it has reported, if any.
  absl::Status OpenStream(Call& call);

  Pipeline& pipeline_;

 private:
  grpc::CallbackServerContext& context_;
  Identity identity_;
  Pipeline::StreamPermit permit_;
};

class UnaryReactor final : public grpc::ServerUnaryReactor, private GrpcTransport {
 public:
  template <typename Request, typename Response>
  UnaryReactor(const Entrance& entrance, grpc::CallbackServerContext& context, MethodId method,
               Handler<Request, Response>& handler, const Request& request, Response& response)
      : GrpcTransport(entrance, context), call_(pipeline_, *this, method) {
    pipeline_.Start(call_, [&](Call& call) { return handler(call, request, response); });
  }

 private:
  void OnStepDone(const absl::Status& status) override { Finish(ToGrpc(status)); }
  void OnDone() override { delete this; }

  Call call_;
};

// Makes the next response only once the last is written.
template <typename Request, typename Response>
class WriteReactor final : public grpc::ServerWriteReactor<Response>, private GrpcTransport {
 public:
  WriteReactor(const Entrance& entrance, grpc::CallbackServerContext& context, MethodId method,
               Handler<Request, Response>& handler, const Request& request)
      : GrpcTransport(entrance, context), call_(pipeline_, *this, method) {
    if (const absl::Status status = OpenStream(call_); !status.ok()) {
      this->Finish(ToGrpc(status));
      return;
    }
    pipeline_.Start(call_, [&](Call& call) { return handler(call, request, response_); });
  }

 private:
  void OnStepDone(const absl::Status& status) override {
    if (!status.ok()) return this->Finish(ToGrpc(status));
    if (!call_.has_more()) return this->StartWriteAndFinish(&response_, {}, grpc::Status::OK);
    this->StartWrite(&response_);
  }
  void OnWriteDone(bool ok) override {
    if (ok) return pipeline_.Continue(call_);
    pipeline_.Report(call_, absl::CancelledError("the reader has gone"));
    this->Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

  Response response_;
  Call call_;
};

// Reads the next request only once the last is answered. Each is a Call of its own.
template <typename Request, typename Response>
class BidiReactor final : public grpc::ServerBidiReactor<Request, Response>, private GrpcTransport {
 public:
  BidiReactor(const Entrance& entrance, grpc::CallbackServerContext& context, MethodId method,
              Handler<Request, Response>& handler)
      : GrpcTransport(entrance, context), method_(method), handler_(handler) {
    if (const absl::Status status = OpenStream(call_.emplace(pipeline_, AsTransport(), method));
        !status.ok()) {
      this->Finish(ToGrpc(status));
      return;
    }
    ReadNext();
  }

 private:
  Transport& AsTransport() { return *this; }
  void ReadNext() {
    call_.reset();
    arena_.Reset();
    request_ = google::protobuf::Arena::Create<Request>(&arena_);
    response_ = google::protobuf::Arena::Create<Response>(&arena_);
    this->StartRead(request_);
  }
  void OnReadDone(bool ok) override {
    if (!ok) return this->Finish(grpc::Status::OK);
    pipeline_.Start(call_.emplace(pipeline_, AsTransport(), method_),
                    [this](Call& call) { return handler_(call, *request_, *response_); });
  }
  void OnStepDone(const absl::Status& status) override {
    status.ok() ? this->StartWrite(response_) : this->Finish(ToGrpc(status));
  }
  void OnWriteDone(bool ok) override { ok ? ReadNext() : this->Finish(grpc::Status::CANCELLED); }
  void OnDone() override { delete this; }

  const MethodId method_;
  Handler<Request, Response>& handler_;
  google::protobuf::Arena arena_;
  Request* request_ = nullptr;
  Response* response_ = nullptr;
  std::optional<Call> call_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_SERVICE_REACTORS_H_
