#ifndef RIFFLE_CLIENT_CLI_CONNECT_H_
#define RIFFLE_CLIENT_CLI_CONNECT_H_

#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/cli/commands.h"
#include "client/cpp/client.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "server/grpc/in_process_server.h"

namespace riffle::cli {

// Connect returns a client of the server or, for --config, of the same services
// in this process.
inline absl::StatusOr<client::Client> Connect(const ConnectionFlags& flags) {
  if (flags.server.empty() == flags.config.empty()) {
    return UsageError("give either --server ADDR or --config FILE");
  }
  client::Options options = {.address = flags.server,
                             .tls = flags.tls,
                             .ca_file = flags.ca,
                             .certificate_file = flags.cert,
                             .private_key_file = flags.cert_key,
                             .server_name = flags.server_name,
                             .timeout = std::chrono::seconds(flags.timeout_seconds)};
  if (flags.server.empty()) {
    RIFFLE_ASSIGN_OR_RETURN(auto channel, server::StartInProcess(flags.config));
    return client::Client(std::move(channel), options);
  }
  if (!flags.token_file.empty()) {
    RIFFLE_ASSIGN_OR_RETURN(options.bearer_token, ReadSmallFile(flags.token_file, 4096));
    absl::StripAsciiWhitespace(&options.bearer_token);
    if (options.bearer_token.empty()) {
      return absl::InvalidArgumentError(flags.token_file + " is empty");
    }
  }
  return client::Client::Connect(options);
}

}  // namespace riffle::cli

#endif  // RIFFLE_CLIENT_CLI_CONNECT_H_
