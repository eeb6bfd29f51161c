// Messages to and from gRPC's bytes. Riffle parses requests itself, so that a
// stranger's is never parsed, and one that would expand too far is refused first.

#ifndef RIFFLE_SERVER_GRPC_WIRE_H_
#define RIFFLE_SERVER_GRPC_WIRE_H_

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/pipeline/call.h"

namespace riffle::server {

// ParseRequest empties `bytes`. It fails with InvalidArgument if they are malformed, or hold far
// more fields than the largest batch would.
absl::Status ParseRequest(Call& call, grpc::ByteBuffer& bytes, google::protobuf::Message& request);

// Serialize returns bytes that are wiped once gRPC has sent them.
grpc::ByteBuffer Serialize(const google::protobuf::Message& response);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_GRPC_WIRE_H_
