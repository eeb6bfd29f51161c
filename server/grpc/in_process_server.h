#ifndef RIFFLE_SERVER_GRPC_IN_PROCESS_SERVER_H_
#define RIFFLE_SERVER_GRPC_IN_PROCESS_SERVER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace riffle::server {

// StartInProcess runs the services with no listener, for as long as the channel
// lives. Whoever can read the keyring needs no permission, so there is no policy,
// quota or audit. It warms nothing, and reads no certificate or cache file.
// If it `uses_keys`, and does not only describe them, it enforces the lock file.
absl::StatusOr<std::shared_ptr<grpc::Channel>> StartInProcess(const std::string& config_path,
                                                              bool uses_keys);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_GRPC_IN_PROCESS_SERVER_H_
