#include "server/service/reactors.h"

#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

#include "core/base/status_macros.h"
#include "google/protobuf/arena.h"
#include "grpc/grpc_security_constants.h"
#include "server/service/wire.h"

namespace riffle::server {
namespace {

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

Identity IdentityOf(const Entrance& entrance, const grpc::CallbackServerContext& context) {
  Identity identity = {.listener = entrance.listener, .owns_keyring = entrance.is_in_process};
  const auto& metadata = context.client_metadata();
  if (const auto header = metadata.find("authorization"); header != metadata.end()) {
    identity.authorization.emplace(header->second.data(), header->second.size());
  }
  if (!entrance.has_certificates) return identity;
  for (const bool is_uri : {true, false}) {
    const char* property = is_uri ? GRPC_PEER_URI_PROPERTY_NAME : GRPC_PEER_DNS_PROPERTY_NAME;
    for (const grpc::string_ref& value : context.auth_context()->FindPropertyValues(property)) {
      // An authority checks the two kinds by different rules, so neither may pose as the other.
      const std::string_view name(value.data(), value.size());
      if ((name.find(':') != std::string_view::npos) == is_uri) {
        identity.certificate_names.emplace_back(name);
      }
    }
  }
  return identity;
}

// What the three reactors share: one request at a time, with its messages.
class Exchange : private Transport {
 protected:
  Exchange(const Entrance& entrance, const Route& route, grpc::CallbackServerContext& context)
      : pipeline_(entrance.pipeline),
        route_(route),
        context_(context),
        identity_(IdentityOf(entrance, context)) {}
  ~Exchange() = default;

  // Returns the error to finish with, if any.
  absl::Status OpenStream() {
    Call call(pipeline_, *this, route_.method);
    absl::StatusOr<Pipeline::StreamPermit> permit = pipeline_.OpenStream(call);
    if (permit.ok()) {
      permit_ = *std::move(permit);
      return absl::OkStatus();
    }
    pipeline_.Report(call, permit.status());
    return permit.status();
  }

  void Begin(const grpc::ByteBuffer& bytes) {
    Transport& transport = *this;
    pipeline_.Start(call_.emplace(pipeline_, transport, route_.method),
                    [&](Call& call) -> absl::StatusOr<Job> {
                      Route::Message& request = *route_.empty_request.New(&arena_);
                      response_ = route_.empty_response.New(&arena_);
                      RIFFLE_RETURN_IF_ERROR(ParseRequest(call, bytes, request));
                      return route_.handle(call, request, *response_);
                    });
  }

  // After a call's last response, nothing else of it is kept for a slow reader.
  grpc::ByteBuffer TakeResponse() {
    grpc::ByteBuffer bytes = Serialize(*response_);
    if (!call_->has_more()) {
      call_.reset();
      arena_.Reset();
    }
    return bytes;
  }

  Pipeline& pipeline() { return pipeline_; }
  // Null once its last response is taken.
  Call* call() { return call_.has_value() ? &*call_ : nullptr; }

 private:
  const Identity& identity() const final { return identity_; }
  absl::Status CheckWanted() final {
    if (std::chrono::system_clock::now() >= context_.deadline()) {
      return absl::DeadlineExceededError("the deadline passed");
    }
    return context_.IsCancelled() ? absl::CancelledError("the call was cancelled")
                                  : absl::OkStatus();
  }

  Pipeline& pipeline_;
  const Route route_;
  grpc::CallbackServerContext& context_;
  const Identity identity_;
  Pipeline::StreamPermit permit_;
  google::protobuf::Arena arena_;
  Route::Message* response_ = nullptr;
  std::optional<Call> call_;
};

class Unary final : public grpc::ServerUnaryReactor, private Exchange {
 public:
  Unary(const Entrance& entrance, const Route& route, grpc::CallbackServerContext& context,
        const grpc::ByteBuffer& request, grpc::ByteBuffer& response)
      : Exchange(entrance, route, context), out_(response) {
    Begin(request);
  }

 private:
  void OnStepDone(const absl::Status& status) override {
    if (status.ok()) out_ = TakeResponse();
    Finish(ToGrpc(status));
  }
  void OnDone() override { delete this; }

  grpc::ByteBuffer& out_;
};

class Stream final : public WriteReactor, private Exchange {
 public:
  Stream(const Entrance& entrance, const Route& route, grpc::CallbackServerContext& context,
         const grpc::ByteBuffer& request)
      : Exchange(entrance, route, context) {
    const absl::Status status = OpenStream();
    status.ok() ? Begin(request) : Finish(ToGrpc(status));
  }

 private:
  void OnStepDone(const absl::Status& status) override {
    if (!status.ok()) return Finish(ToGrpc(status));
    out_ = TakeResponse();
    call() == nullptr ? StartWriteAndFinish(&out_, {}, grpc::Status::OK) : StartWrite(&out_);
  }
  void OnWriteDone(bool ok) override {
    if (ok) return pipeline().Continue(*call());
    pipeline().Report(*call(), absl::CancelledError("the reader has gone"));
    Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

  grpc::ByteBuffer out_;
};

class EachRequest final : public BidiReactor, private Exchange {
 public:
  EachRequest(const Entrance& entrance, const Route& route, grpc::CallbackServerContext& context)
      : Exchange(entrance, route, context) {
    const absl::Status status = OpenStream();
    status.ok() ? StartRead(&in_) : Finish(ToGrpc(status));
  }

 private:
  void OnReadDone(bool ok) override { ok ? Begin(in_) : Finish(grpc::Status::OK); }
  void OnStepDone(const absl::Status& status) override {
    if (!status.ok()) return Finish(ToGrpc(status));
    in_.Clear();
    out_ = TakeResponse();
    StartWrite(&out_);
  }
  void OnWriteDone(bool ok) override {
    out_.Clear();
    ok ? StartRead(&in_) : Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

  grpc::ByteBuffer in_;
  grpc::ByteBuffer out_;
};

}  // namespace

grpc::ServerUnaryReactor* ServeUnary(const Entrance& entrance, const Route& route,
                                     grpc::CallbackServerContext& context,
                                     const grpc::ByteBuffer& request, grpc::ByteBuffer& response) {
  return new Unary(entrance, route, context, request, response);
}

WriteReactor* ServeStream(const Entrance& entrance, const Route& route,
                          grpc::CallbackServerContext& context, const grpc::ByteBuffer& request) {
  return new Stream(entrance, route, context, request);
}

BidiReactor* ServeEachRequest(const Entrance& entrance, const Route& route,
                              grpc::CallbackServerContext& context) {
  return new EachRequest(entrance, route, context);
}

}  // namespace riffle::server
