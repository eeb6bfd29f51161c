#ifndef RIFFLE_SERVER_GRPC_GRPC_SERVICES_H_
#define RIFFLE_SERVER_GRPC_GRPC_SERVICES_H_

#include <memory>
#include <vector>

#include "grpcpp/impl/service_type.h"
#include "server/grpc/reactors.h"

namespace riffle::server {

// MakeServices returns every service of riffle.v1, for one grpc::Server.
// `entrance` must outlive them.
std::vector<std::unique_ptr<grpc::Service>> MakeServices(const Entrance& entrance);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_GRPC_GRPC_SERVICES_H_
