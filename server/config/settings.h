// The parts of the configuration that are fixed while a process runs.

#ifndef RIFFLE_SERVER_CONFIG_SETTINGS_H_
#define RIFFLE_SERVER_CONFIG_SETTINGS_H_

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace riffle::v1 {
class Config;
}  // namespace riffle::v1

namespace riffle::server {

// ParseSize reads a number of bytes, which may end in KiB, MiB, GiB, Ki, Mi or Gi.
absl::StatusOr<uint64_t> ParseSize(std::string_view text);

// ConsumeUnixScheme removes "unix:" or "unix://", and returns whether `address` had either.
bool ConsumeUnixScheme(std::string_view& address);

// A Unix socket's path, or a TCP host and port.
struct Address {
  // Parse reads unix:PATH or HOST:PORT. An empty HOST is every interface.
  static absl::StatusOr<Address> Parse(std::string_view text);

  bool is_unix() const { return !path.empty(); }
  bool IsLoopback() const;
  std::string ToString() const;
  bool operator==(const Address&) const = default;

  std::string path;
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;
};

struct ListenerSettings {
  bool operator==(const ListenerSettings&) const = default;

  std::string name;
  Address address;
  mode_t mode = 0600;
  bool has_tls = false;
  bool needs_client_certificate = false;
};

struct CacheSettings {
  bool operator==(const CacheSettings&) const = default;

  std::optional<uint64_t> memory_cap;
  double share = 0.5;
  std::string folder;
  uint64_t folder_cap = uint64_t{1} << 30;
};

struct Limits {
  bool operator==(const Limits&) const = default;

  size_t max_batch = 100'000;
  size_t max_message = 16 << 20;
  size_t max_streams = 2048;
  size_t max_connections = 4096;
  size_t max_queue = 1024;
  // 0 follows the CPU quota.
  size_t threads = 0;
};

struct Settings {
  // An error names the setting at fault.
  static absl::StatusOr<Settings> From(const v1::Config& config);

  bool operator==(const Settings&) const = default;

  std::vector<ListenerSettings> listeners;
  std::optional<Address> metrics_address;
  std::optional<Address> health_address;
  std::string audit_log;
  CacheSettings cache;
  Limits limits;
  std::chrono::seconds shutdown_delay{0};
  std::chrono::seconds drain_time{20};
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CONFIG_SETTINGS_H_
