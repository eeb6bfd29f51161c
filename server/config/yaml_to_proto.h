#ifndef RIFFLE_SERVER_CONFIG_YAML_TO_PROTO_H_
#define RIFFLE_SERVER_CONFIG_YAML_TO_PROTO_H_

#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace riffle::server {

// ParseYaml fills `message` from one YAML document, whose keys are its field
// names. An unknown or repeated field, or a value of the wrong type, is an error
// that gives its line. No error quotes a value.
absl::Status ParseYaml(const std::string& text, google::protobuf::Message& message);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CONFIG_YAML_TO_PROTO_H_
