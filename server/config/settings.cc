#include "server/config/settings.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/keys/keyring.h"
#include "riffle/v1/config.pb.h"

namespace riffle::server {
namespace {

template <typename Number>
bool ParseWhole(std::string_view text, Number& number, int base = 10) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end();
}

absl::StatusOr<ListenerSettings> ListenerFrom(const v1::ListenerConfig& config) {
  ListenerSettings listener = {.name = config.name(),
                               .has_tls = config.has_tls(),
                               .needs_client_certificate = !config.tls().client_ca().empty()};
  RIFFLE_ASSIGN_OR_RETURN(listener.address, Address::Parse(config.address()));
  if (!config.mode().empty() &&
      (!ParseWhole(config.mode(), listener.mode, 8) || listener.mode > 0777)) {
    return absl::InvalidArgumentError("mode is in octal, such as 0660");
  }
  if (config.has_tls() &&
      (config.tls().certificate().empty() || config.tls().private_key().empty())) {
    return absl::InvalidArgumentError("tls needs a certificate and a private_key");
  }
  if (!listener.address.is_unix() && !listener.address.IsLoopback() && !config.has_tls() &&
      !config.allow_plaintext()) {
    return absl::InvalidArgumentError(
        "values would cross the network in the clear; set tls, or allow_plaintext: true");
  }
  return listener;
}

absl::Status ReadListeners(const v1::Config& config, Settings& settings) {
  for (const v1::ListenerConfig& entry : config.listeners()) {
    RIFFLE_RETURN_IF_ERROR(WithContext("listeners: name", CheckName(entry.name())));
    const std::string context = "listener " + entry.name();
    absl::StatusOr<ListenerSettings> listener = ListenerFrom(entry);
    RIFFLE_RETURN_IF_ERROR(WithContext(context, listener.status()));
    if (std::ranges::count(settings.listeners, entry.name(), &ListenerSettings::name) > 0) {
      return absl::InvalidArgumentError(context + " is defined twice");
    }
    settings.listeners.push_back(*std::move(listener));
  }
  return absl::OkStatus();
}

absl::Status ReadTcpAddress(const std::string& text, std::optional<Address>& address) {
  if (text.empty()) return absl::OkStatus();
  RIFFLE_ASSIGN_OR_RETURN(address, Address::Parse(text));
  return address->is_unix() ? absl::InvalidArgumentError("expected HOST:PORT") : absl::OkStatus();
}

absl::Status ReadCache(const v1::CacheConfig& config, CacheSettings& cache) {
  if (config.has_memory_cap()) {
    RIFFLE_ASSIGN_OR_RETURN(cache.memory_cap, ParseSize(config.memory_cap()));
  }
  if (config.has_folder_cap()) {
    RIFFLE_ASSIGN_OR_RETURN(cache.folder_cap, ParseSize(config.folder_cap()));
  }
  if (config.has_share()) cache.share = config.share();
  if (!(cache.share >= 0 && cache.share <= 0.9)) {
    return absl::InvalidArgumentError("share is from 0 to 0.9");
  }
  cache.folder = config.folder();
  return absl::OkStatus();
}

absl::Status ReadLimits(const v1::LimitsConfig& config, Limits& limits) {
  absl::Status status;
  const auto read = [&](const char* name, bool is_set, uint64_t value, size_t most, size_t& out) {
    if (!is_set) return;
    out = value;
    if (value < 1 || value > most) {
      status.Update(absl::InvalidArgumentError(absl::StrCat(name, " is from 1 to ", most)));
    }
  };
  uint64_t message = 0;
  if (config.has_max_message()) {
    RIFFLE_ASSIGN_OR_RETURN(message, ParseSize(config.max_message()));
  }
  constexpr size_t kMany = 10'000'000;
  read("max_message", config.has_max_message(), message, 1 << 30, limits.max_message);
  read("max_batch", config.has_max_batch(), config.max_batch(), kMany, limits.max_batch);
  read("max_streams", config.has_max_streams(), config.max_streams(), kMany, limits.max_streams);
  read("max_connections", config.has_max_connections(), config.max_connections(), kMany,
       limits.max_connections);
  read("max_queue", config.has_max_queue(), config.max_queue(), kMany, limits.max_queue);
  read("threads", config.has_threads(), config.threads(), 256, limits.threads);
  return status;
}

}  // namespace

absl::StatusOr<uint64_t> ParseSize(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  int shift = 0;
  for (const auto& [unit, bits] : {std::pair("Ki", 10), std::pair("Mi", 20), std::pair("Gi", 30)}) {
    if (shift == 0 &&
        (absl::ConsumeSuffix(&text, unit) || absl::ConsumeSuffix(&text, absl::StrCat(unit, "B")))) {
      shift = bits;
    }
  }
  uint64_t number = 0;
  if (!ParseWhole(absl::StripAsciiWhitespace(text), number) || number > UINT64_MAX >> shift) {
    return absl::InvalidArgumentError(
        "a size is a whole number of bytes, which may end in KiB, MiB or GiB");
  }
  return number << shift;
}

bool ConsumeUnixScheme(std::string_view& address) {
  return absl::ConsumePrefix(&address, "unix://") || absl::ConsumePrefix(&address, "unix:");
}

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  Address address;
  if (ConsumeUnixScheme(text)) {
    address.path = text;
    if (text.empty() || text.size() >= sizeof(sockaddr_un::sun_path)) {
      return absl::InvalidArgumentError(
          absl::StrCat("a Unix socket's path has 1 to 107 bytes, not ", text.size()));
    }
    // gRPC reads an address as a URI.
    if (text.find_first_of("%?#") != std::string_view::npos) {
      return absl::InvalidArgumentError("a Unix socket's path cannot hold %, ? or #");
    }
    return address;
  }
  const size_t colon = text.rfind(':');
  uint16_t port = 0;
  if (colon == std::string_view::npos || !ParseWhole(text.substr(colon + 1), port)) {
    return absl::InvalidArgumentError("an address is unix:PATH or HOST:PORT");
  }
  address.host = colon == 0 ? "0.0.0.0" : text.substr(0, colon);
  address.port = port;
  return address;
}

bool Address::IsLoopback() const {
  in_addr ipv4;
  if (inet_pton(AF_INET, host.c_str(), &ipv4) == 1) return ntohl(ipv4.s_addr) >> 24 == 127;
  return host == "localhost" || host == "[::1]";
}

std::string Address::ToString() const {
  return is_unix() ? "unix:" + path : absl::StrCat(host, ":", port);
}

absl::StatusOr<Settings> Settings::From(const v1::Config& config) {
  Settings settings = {.audit_log = config.audit_log()};
  RIFFLE_RETURN_IF_ERROR(ReadListeners(config, settings));
  RIFFLE_RETURN_IF_ERROR(WithContext(
      "metrics_listen", ReadTcpAddress(config.metrics_listen(), settings.metrics_address)));
  RIFFLE_RETURN_IF_ERROR(WithContext(
      "health_listen", ReadTcpAddress(config.health_listen(), settings.health_address)));
  RIFFLE_RETURN_IF_ERROR(WithContext("cache", ReadCache(config.cache(), settings.cache)));
  RIFFLE_RETURN_IF_ERROR(WithContext("limits", ReadLimits(config.limits(), settings.limits)));
  settings.shutdown_delay = std::chrono::seconds(config.shutdown().delay_seconds());
  if (config.shutdown().has_drain_seconds()) {
    settings.drain_time = std::chrono::seconds(config.shutdown().drain_seconds());
  }
  return settings;
}

}  // namespace riffle::server
