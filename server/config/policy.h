#ifndef RIFFLE_SERVER_CONFIG_POLICY_H_
#define RIFFLE_SERVER_CONFIG_POLICY_H_

#include <bit>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace riffle::v1 {
class CallerConfig;
class Config;
}  // namespace riffle::v1

namespace riffle {
class Keyring;
}  // namespace riffle

namespace riffle::server {

enum class Operation {
  // On a profile.
  kTokenize,
  kDetokenize,
  kReveal,
  kRetokenize,
  // On a key.
  kEncrypt,
  kDecrypt,
  kPrf,
  // On nothing.
  kRandom,
  kAdmin,
};

// OperationName returns the spelling of the configuration.
std::string_view OperationName(Operation operation);

class OperationSet {
 public:
  constexpr OperationSet(std::initializer_list<Operation> operations) {
    for (const Operation operation : operations) Add(operation);
  }
  constexpr void Add(Operation operation) { bits_ |= 1U << static_cast<int>(operation); }
  constexpr Operation first() const { return static_cast<Operation>(std::countr_zero(bits_)); }
  constexpr bool Overlaps(OperationSet other) const { return (bits_ & other.bits_) != 0; }

 private:
  uint32_t bits_ = 0;
};

inline constexpr OperationSet kProfileOperations = {Operation::kTokenize, Operation::kDetokenize,
                                                    Operation::kReveal, Operation::kRetokenize};
inline constexpr OperationSet kKeyOperations = {Operation::kEncrypt, Operation::kDecrypt,
                                                Operation::kPrf};

struct Grant {
  OperationSet operations = {};
  // "*" stands for all.
  std::vector<std::string> profiles;
  std::vector<std::string> keys;
  uint32_t reveal_last = 4;
  bool reveal_mask = false;
};

struct Quota {
  std::optional<uint64_t> values_per_second;
  std::optional<uint64_t> bytes_per_second;
  uint32_t burst_seconds = 10;
};

struct Caller {
  // May returns whether it may do any of `operations` to anything.
  bool May(OperationSet operations) const;
  // `operations` are all on profiles, or all on keys.
  bool MayOn(OperationSet operations, std::string_view name) const;
  // Whoever may detokenize may reveal any number of characters, and the format's mask.
  bool MayReveal(std::string_view profile, uint32_t characters, bool format_mask) const;

  std::string name;
  std::vector<Grant> grants;
  Quota quota;
};

// What a connection and a call show of who is calling.
struct Identity {
  std::string_view listener;
  // The URI and DNS names of a verified certificate.
  std::vector<std::string> certificate_names;
  // The call's authorization header.
  std::optional<std::string_view> authorization;
  // Whether the caller read the keyring itself, and so needs no permission.
  bool owns_keyring = false;
};

// Who may do what. Immutable, and safe to share between threads.
class Policy {
 public:
  // A grant on a profile or key that does not exist is an error.
  static absl::StatusOr<Policy> Create(const v1::Config& config, const Keyring& keyring);

  Policy() = default;
  // A copy's indexes would point into the original.
  Policy(Policy&&) = default;  // NOLINT(performance-noexcept-move-constructor)
  Policy& operator=(Policy&&) = default;

  // Identify fails with Unauthenticated. A bad token is never taken for no token.
  absl::StatusOr<const Caller*> Identify(const Identity& identity) const;

  bool empty() const { return callers_.empty(); }

 private:
  using Index = absl::flat_hash_map<std::string, const Caller*>;

  absl::Status Add(const v1::CallerConfig& entry, const v1::Config& config, const Keyring& keyring);

  std::deque<Caller> callers_;
  Index by_token_hash_;
  Index by_certificate_name_;
  Index by_listener_;
};

// HashToken returns what token_sha256 holds for a bearer token.
std::string HashToken(std::string_view token);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CONFIG_POLICY_H_
