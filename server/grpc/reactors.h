// Carries each kind of RPC through the pipeline, with gRPC's callback API. A call
// that is waiting, for a pool or for its reader, holds no thread.

#ifndef RIFFLE_SERVER_GRPC_REACTORS_H_
#define RIFFLE_SERVER_GRPC_REACTORS_H_

#include <string>

#include "google/protobuf/message.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/handlers/handlers.h"
#include "server/pipeline/call.h"
#include "server/pipeline/pipeline.h"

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

// A method and its handler, without their message types.
struct Route {
  using Message = google::protobuf::Message;

  template <auto& kHandler>
  static Route To(MethodId method) {
    return Erase<kHandler>(method, kHandler);
  }

  MethodId method;
  const Message& empty_request;
  const Message& empty_response;
  absl::StatusOr<Job> (*handle)(Call& call, const Message& request, Message& response);

 private:
  template <auto& kHandler, typename Request, typename Response>
  static Route Erase(MethodId method, Handler<Request, Response>& /*for_its_types*/) {
    return {method, Request::default_instance(), Response::default_instance(),
            [](Call& call, const Message& request, Message& response) {
              return kHandler(call, static_cast<const Request&>(request),
                              static_cast<Response&>(response));
            }};
  }
};

using WriteReactor = grpc::ServerWriteReactor<grpc::ByteBuffer>;
using BidiReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// Each starts a call, and frees what it made when that ends.
grpc::ServerUnaryReactor* ServeUnary(const Entrance& entrance, const Route& route,
                                     grpc::CallbackServerContext& context,
                                     const grpc::ByteBuffer& request, grpc::ByteBuffer& response);

// It makes the next response only once the last is written.
WriteReactor* ServeStream(const Entrance& entrance, const Route& route,
                          grpc::CallbackServerContext& context, const grpc::ByteBuffer& request);

// It reads the next request only once the last is answered. Each is a Call of its own.
BidiReactor* ServeEachRequest(const Entrance& entrance, const Route& route,
                              grpc::CallbackServerContext& context);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_GRPC_REACTORS_H_
