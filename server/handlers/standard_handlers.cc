// gRPC's health and reflection protocols. The library's own services would read a
// stranger's request outside the pipeline's limits, and hold up a shutdown.

#include <algorithm>
#include <set>
#include <string_view>

#include "google/protobuf/descriptor.pb.h"
#include "server/handlers/handlers.h"
#include "server/handlers/methods.h"

namespace riffle::server {
namespace {

using ::google::protobuf::DescriptorPool;
using ::google::protobuf::FileDescriptor;
using Health = health::HealthCheckResponse;

Health::ServingStatus HealthOf(std::string_view service, Phase phase) {
  if (service == "liveness") return Health::SERVING;
  const bool is_known = service.empty() || std::ranges::any_of(AllMethods(), [&](const Method& m) {
                          return !m.is_public() && m.service() == service;
                        });
  if (!is_known) return Health::SERVICE_UNKNOWN;
  return phase == Phase::kServing ? Health::SERVING : Health::NOT_SERVING;
}

void AddWithImports(const FileDescriptor& file, reflection::FileDescriptorResponse& out) {
  google::protobuf::FileDescriptorProto described;
  file.CopyTo(&described);
  out.add_file_descriptor_proto(described.SerializeAsString());
  for (int i = 0; i < file.dependency_count(); ++i) AddWithImports(*file.dependency(i), out);
}

}  // namespace

absl::StatusOr<Job> HandleCheck(Call& call, const health::HealthCheckRequest& request,
                                Health& response) {
  response.set_status(HealthOf(request.service(), call.phase()));
  if (response.status() != Health::SERVICE_UNKNOWN) return nullptr;
  return absl::NotFoundError("there is no such service");
}

absl::StatusOr<Job> HandleWatch(Call& call, const health::HealthCheckRequest& request,
                                Health& response) {
  return [&](Allowance& /*allowance*/) {
    const Phase phase = call.phase();
    const Health::ServingStatus status = HealthOf(request.service(), phase);
    const bool is_news = status != response.status();
    response.set_status(status);
    call.set_next(is_news ? Call::Next::kMore : Call::Next::kWait);
    return is_news || phase != Phase::kDraining ? absl::OkStatus() : ServerIsStopping();
  };
}

absl::StatusOr<Job> HandleReflection(Call& /*call*/,
                                     const reflection::ServerReflectionRequest& request,
                                     reflection::ServerReflectionResponse& response) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  if (request.has_list_services()) {
    std::set<std::string_view> seen;
    for (const Method& method : AllMethods()) {
      if (!seen.insert(method.service()).second) continue;
      response.mutable_list_services_response()->add_service()->set_name(method.service());
    }
  } else if (request.has_all_extension_numbers_of_type()) {
    // No message here has any.
    response.mutable_all_extension_numbers_response()->set_base_type_name(
        request.all_extension_numbers_of_type());
  } else if (const FileDescriptor* file =
                 request.has_file_by_filename()
                     ? pool.FindFileByName(request.file_by_filename())
                     : pool.FindFileContainingSymbol(request.file_containing_symbol())) {
    AddWithImports(*file, *response.mutable_file_descriptor_response());
  } else {
    response.mutable_error_response()->set_error_code(
        static_cast<int>(absl::StatusCode::kNotFound));
    response.mutable_error_response()->set_error_message("there is no such file or symbol");
  }
  return nullptr;
}

}  // namespace riffle::server
