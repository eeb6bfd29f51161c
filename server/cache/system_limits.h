#ifndef RIFFLE_SERVER_CACHE_SYSTEM_LIMITS_H_
#define RIFFLE_SERVER_CACHE_SYSTEM_LIMITS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace riffle::server {

// How far below its limit the process tries to stay, since it can only look afterwards.
inline constexpr uint64_t kMemoryMargin = 8 << 20;

// In bytes.
struct MemoryReading {
  // The lowest of the hard and high limits of this process's cgroup and its parents.
  std::optional<uint64_t> cgroup_limit;
  // Whether its own cgroup has a limit.
  bool has_own_limit = false;
  std::optional<uint64_t> host_total;
  std::optional<uint64_t> host_available;
  uint64_t resident = 0;
};

// Reads what Linux allows this process, from cgroup v1 or v2 and /proc. What
// cannot be read counts as no limit. Immutable, and safe to share between threads.
class SystemLimits {
 public:
  // `root` goes before every path; tests give a fake one.
  explicit SystemLimits(std::string root = "");

  MemoryReading ReadMemory() const;
  // ReadResident is that one part of it, in a few microseconds.
  uint64_t ReadResident() const;

  // Cpus returns the CPU quota, rounded up, or the usable cores if that is less.
  size_t Cpus() const;

 private:
  std::string root_;
  // The folders of this process's cgroup and then of each parent, in each hierarchy.
  std::vector<std::vector<std::string>> hierarchies_;
};

// MemoryLimit returns the memory that the process may count on: the least of the
// cgroup's limit, the host's available memory, `cap` and `limit_file`. If the
// container has no limit, `cap` defaults to 256 MiB.
uint64_t MemoryLimit(const MemoryReading& reading, std::optional<uint64_t> cap,
                     std::optional<uint64_t> limit_file);

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_CACHE_SYSTEM_LIMITS_H_
