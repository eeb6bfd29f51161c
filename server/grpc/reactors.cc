#include "server/grpc/reactors.h"

#include <chrono>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "core/base/status_macros.h"
#include "google/protobuf/arena.h"
#include "grpc/grpc_security_constants.h"
#include "server/grpc/wire.h"

namespace riffle::server {
namespace {

// A token stream that has waited this long for a request does not hold up a shutdown.
constexpr auto kIdleAfter = std::chrono::seconds(2);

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

  // Starts on a request. `on_admitted` comes before it is parsed, and may refuse it.
  void Begin(const grpc::ByteBuffer& bytes,
             absl::FunctionRef<absl::Status()> on_admitted = absl::OkStatus) {
    pipeline_.Start(call_.emplace(pipeline_, transport(), route_.method),
                    [&](Call& call) -> absl::StatusOr<Job> {
                      RIFFLE_RETURN_IF_ERROR(on_admitted());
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

  Transport& transport() { return *this; }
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
  // Enough for the messages of a call with a few values.
  alignas(std::max_align_t) char first_block_[2048];
  google::protobuf::Arena arena_{first_block_, sizeof(first_block_)};
  Route::Message* response_ = nullptr;
  std::optional<Call> call_;
};

// It borrows gRPC's own reactor. With any other, gRPC wakes a thread to end the call.
class Unary final : private Exchange {
 public:
  Unary(const Entrance& entrance, const Route& route, grpc::CallbackServerContext& context,
        grpc::ServerUnaryReactor& reactor, grpc::ByteBuffer& response)
      : Exchange(entrance, route, context), reactor_(reactor), out_(response) {}

  // This may be gone by the time that it returns.
  using Exchange::Begin;

 private:
  void OnStepDone(const absl::Status& status) override {
    if (status.ok()) out_ = TakeResponse();
    grpc::ServerUnaryReactor& reactor = reactor_;
    grpc::Status result = ToGrpc(status);
    // First, since the server may stop once its last call has finished.
    delete this;
    reactor.Finish(std::move(result));
  }

  grpc::ServerUnaryReactor& reactor_;
  grpc::ByteBuffer& out_;
};

class Stream final : public WriteReactor, private Exchange {
 public:
  Stream(const Entrance& entrance, const Route& route, grpc::CallbackServerContext& context,
         const grpc::ByteBuffer& request)
      : Exchange(entrance, route, context) {
    Begin(request, [this] {
      RIFFLE_ASSIGN_OR_RETURN(permit_, pipeline().streams().Open());
      return absl::OkStatus();
    });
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
  OpenStreams::Permit permit_;
};

class EachRequest final : public BidiReactor, private Exchange {
 public:
  EachRequest(const Entrance& entrance, const Route& route, grpc::CallbackServerContext& context)
      : Exchange(entrance, route, context) {
    // A stranger must not hold a place among the streams while it sends nothing.
    Call opening(pipeline(), transport(), route.method);
    const absl::Status status = Open(opening);
    if (!status.ok()) pipeline().Report(opening, status);
    status.ok() ? AwaitRequest() : Finish(ToGrpc(status));
  }

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status Open(Call& opening) {
    RIFFLE_RETURN_IF_ERROR(pipeline().Admit(opening));
    RIFFLE_ASSIGN_OR_RETURN(permit_, pipeline().streams().Open([this] { EndIfIdle(); }));
    return absl::OkStatus();
  }

  void AwaitRequest() {
    const std::lock_guard lock(mutex_);
    waiting_since_ = Clock::now();
    StartRead(&in_);
  }
  // Returns whether it had waited since `time` or before. If so, the next step is the caller's.
  bool StopWaiting(Clock::time_point time) {
    const std::lock_guard lock(mutex_);
    if (!waiting_since_.has_value() || *waiting_since_ > time) return false;
    waiting_since_.reset();
    return true;
  }
  void EndIfIdle() {
    if (StopWaiting(Clock::now() - kIdleAfter)) Finish(ToGrpc(ServerIsStopping()));
  }

  void OnReadDone(bool ok) override {
    if (StopWaiting(Clock::time_point::max())) ok ? Begin(in_) : Finish(grpc::Status::OK);
  }
  void OnStepDone(const absl::Status& status) override {
    if (!status.ok()) return Finish(ToGrpc(status));
    in_.Clear();
    out_ = TakeResponse();
    StartWrite(&out_);
  }
  void OnWriteDone(bool ok) override {
    out_.Clear();
    ok ? AwaitRequest() : Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

  grpc::ByteBuffer in_;
  grpc::ByteBuffer out_;
  std::mutex mutex_;
  std::optional<Clock::time_point> waiting_since_;
  // Last, since EndIfIdle may be called until it is gone.
  OpenStreams::Permit permit_;
};

}  // namespace

grpc::ServerUnaryReactor* ServeUnary(const Entrance& entrance, const Route& route,
                                     grpc::CallbackServerContext& context,
                                     const grpc::ByteBuffer& request, grpc::ByteBuffer& response) {
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  (new Unary(entrance, route, context, *reactor, response))->Begin(request);
  return reactor;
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
