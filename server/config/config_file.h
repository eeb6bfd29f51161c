#ifndef RIFFLE_SERVER_CONFIG_CONFIG_FILE_H_
#define RIFFLE_SERVER_CONFIG_CONFIG_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "riffle/v1/config.pb.h"

namespace riffle::server {

// ReadConfig checks a file against the schema, and makes its paths usable from
// the working directory.
absl::StatusOr<v1::Config> ReadConfig(const std::string& path);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CONFIG_CONFIG_FILE_H_
