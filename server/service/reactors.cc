#include "server/service/reactors.h"

#include <chrono>

#include "grpc/grpc_security_constants.h"

namespace riffle::server {

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

GrpcTransport::GrpcTransport(const Entrance& entrance, grpc::CallbackServerContext& context)
    : pipeline_(entrance.pipeline),
      context_(context),
      identity_{.listener = entrance.listener, .owns_keyring = entrance.is_in_process} {
  const auto& metadata = context.client_metadata();
  if (const auto header = metadata.find("authorization"); header != metadata.end()) {
    identity_.authorization.emplace(header->second.data(), header->second.size());
  }
  if (!entrance.has_certificates) return;
  for (const char* property : {GRPC_PEER_URI_PROPERTY_NAME, GRPC_PEER_DNS_PROPERTY_NAME}) {
    for (const grpc::string_ref& name : context.auth_context()->FindPropertyValues(property)) {
      identity_.certificate_names.emplace_back(name.data(), name.size());
    }
  }
}

absl::Status GrpcTransport::CheckWanted() {
  if (std::chrono::system_clock::now() >= context_.deadline()) {
    return absl::DeadlineExceededError("the deadline passed");
  }
  return context_.IsCancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
}

absl::Status GrpcTransport::OpenStream(Call& call) {
  absl::StatusOr<Pipeline::StreamPermit> permit = pipeline_.OpenStream(call);
  if (!permit.ok()) {
    pipeline_.Report(call, permit.status());
    return permit.status();
  }
  permit_ = *std::move(permit);
  return absl::OkStatus();
}

}  // namespace riffle::server
