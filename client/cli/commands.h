// What each subcommand of `riffle` does, once main.cc has read its flags. An
// error is printed, and gives exit status 1, or 2 if it is a UsageError.

#ifndef RIFFLE_CLIENT_CLI_COMMANDS_H_
#define RIFFLE_CLIENT_CLI_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "core/base/direction.h"

namespace riffle::cli {

inline constexpr std::string_view kUsagePayload = "riffle/usage";

inline absl::Status UsageError(std::string_view message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

// One of `server` and `config` is set.
struct ConnectionFlags {
  std::string server;
  std::string config;
  std::string token_file;
  bool tls = false;
  std::string ca;
  std::string cert;
  std::string cert_key;
  std::string server_name;
  uint32_t timeout_seconds = 300;
};

struct FileFlags {
  bool operator==(const FileFlags&) const = default;

  std::string csv;
  std::string jsonl;
  // Each is NAME=PROFILE.
  std::vector<std::string> columns;
  std::string tweak_column;
  std::string version_column;
  std::string output;
  std::string on_error = "stop";
  std::string delimiter;
  std::string encoding;
  uint32_t title_rows = 0;
  bool trust_quotes = false;
  uint32_t threads = 0;
};

// The flags of all subcommands. Each binds those that it takes.
struct Flags {
  ConnectionFlags connection;
  // If there are none, they come one a line on standard input.
  std::vector<std::string> values;
  std::string key = "default";
  uint32_t key_version = 0;
  std::string tweak;
  bool constant_time = false;

  std::string profile;
  std::vector<std::string> fingerprints;
  bool all_versions = false;
  std::optional<uint32_t> reveal_last;
  std::string to_profile;
  std::optional<std::string> to_tweak;
  uint32_t to_key_version = 0;
  FileFlags file;

  uint64_t domain = 0;
  std::string engine = "fastprp";

  std::string variant;
  bool as_messages = false;
  std::string nonce;
  uint64_t offset = 0;

  // bytes, integers, doubles, shuffle or sample.
  std::string draw;
  std::optional<uint64_t> count;
  std::optional<int64_t> min;
  std::optional<int64_t> max;
  std::optional<std::string> seed;
  uint64_t substream = 0;
  uint64_t position = 0;
  bool hex = false;

  std::string folder;
  std::string keyring;
  std::string key_type = "master";
  std::string key_state;
};

enum class TokenAction { kTokenize, kDetokenize, kRetokenize };

absl::Status RunTokens(TokenAction action, const Flags& flags);
absl::Status RunIntegers(Direction direction, const Flags& flags);
absl::Status RunBlocks(Direction direction, const Flags& flags);
absl::Status RunPrf(const Flags& flags);
absl::Status RunKeystream(const Flags& flags);
absl::Status RunRandom(const Flags& flags);
absl::Status RunExplain(const Flags& flags);
absl::Status RunCaches(const Flags& flags);

absl::Status RunInit(const Flags& flags);
absl::Status RunKeyAdd(const Flags& flags);
absl::Status RunKeyRotate(const Flags& flags);
absl::Status RunKeySetState(const Flags& flags);
absl::Status RunKeyImport(const Flags& flags);
absl::Status RunKeyWrap(const Flags& flags);
absl::Status RunKeyList(const Flags& flags);

}  // namespace riffle::cli

#endif  // RIFFLE_CLIENT_CLI_COMMANDS_H_
