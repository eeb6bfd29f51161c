#include "server/cache/system_limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace riffle::server {
namespace {

using Words = std::vector<std::string>;

constexpr uint64_t kDefaultCap = 256 << 20;
// cgroup v1 spells "no limit" as a number near 2^63.
constexpr uint64_t kUnlimited = uint64_t{1} << 62;

std::vector<std::string> ReadLines(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// The number at word `index` of the first line that starts with `prefix`.
std::optional<uint64_t> ReadNumber(const std::string& path, std::string_view prefix = "",
                                   size_t index = 0) {
  for (const std::string& line : ReadLines(path)) {
    if (!absl::StartsWith(line, prefix)) continue;
    const Words words = absl::StrSplit(line, ' ', absl::SkipEmpty());
    uint64_t number = 0;
    if (index >= words.size() || !absl::SimpleAtoi(words[index], &number)) break;
    if (number < kUnlimited) return number;
  }
  return std::nullopt;
}

std::optional<uint64_t> Least(std::optional<uint64_t> a, std::optional<uint64_t> b) {
  return !a.has_value() || (b.has_value() && *b < *a) ? b : a;
}

bool HasItem(std::string_view list, std::string_view item) {
  const Words items = absl::StrSplit(list, ',');
  return std::ranges::count(items, item) > 0;
}

// The folders from `cgroup` up to the mount point, for a line of mountinfo that
// mounts `controller`'s hierarchy: v2's if that is empty.
Words FoldersOf(std::string_view mount_line, std::string_view controller, std::string_view cgroup) {
  const std::pair<std::string_view, std::string_view> halves = absl::StrSplit(mount_line, " - ");
  const Words mount = absl::StrSplit(halves.first, ' ');
  const Words source = absl::StrSplit(halves.second, ' ');
  if (mount.size() < 5 || source.size() < 3) return {};
  if (controller.empty() ? source[0] != "cgroup2"
                         : source[0] != "cgroup" || !HasItem(source[2], controller)) {
    return {};
  }
  std::string mount_root;
  std::string mount_point;
  if (!absl::CUnescape(mount[3], &mount_root) || !absl::CUnescape(mount[4], &mount_point))
    return {};
  // A container often has its own cgroup mounted as the root.
  if (!absl::ConsumePrefix(&cgroup, absl::StripSuffix(mount_root, "/")) ||
      !absl::StartsWith(cgroup, "/") || absl::StartsWith(cgroup, "/..")) {
    cgroup = "";
  }
  Words folders;
  for (cgroup = absl::StripSuffix(cgroup, "/");; cgroup = cgroup.substr(0, cgroup.rfind('/'))) {
    folders.push_back(mount_point + std::string(cgroup));
    if (cgroup.empty()) return folders;
  }
}

}  // namespace

SystemLimits::SystemLimits(std::string root) : root_(std::move(root)) {
  const std::vector<std::string> mounts = ReadLines(root_ + "/proc/self/mountinfo");
  for (const std::string& line : ReadLines(root_ + "/proc/self/cgroup")) {
    const Words parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    for (const std::string_view controller : {"", "memory", "cpu"}) {
      if (parts.size() != 3 || !HasItem(parts[1], controller)) continue;
      for (const std::string& mount : mounts) {
        Words folders = FoldersOf(mount, controller, parts[2]);
        if (!folders.empty()) hierarchies_.push_back(std::move(folders));
      }
    }
  }
}

MemoryReading SystemLimits::ReadMemory() const {
  MemoryReading reading;
  for (const Words& folders : hierarchies_) {
    for (const std::string& folder : folders) {
      for (const char* file : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
        const std::optional<uint64_t> limit = ReadNumber(root_ + folder + file);
        reading.cgroup_limit = Least(reading.cgroup_limit, limit);
        reading.has_own_limit |= limit.has_value() && folder == folders.front();
      }
    }
    // In v1, this covers the parents that a container cannot see.
    reading.cgroup_limit = Least(
        reading.cgroup_limit,
        ReadNumber(root_ + folders.front() + "/memory.stat", "hierarchical_memory_limit ", 1));
  }
  const auto host = [&](std::string_view name) -> std::optional<uint64_t> {
    const std::optional<uint64_t> kib = ReadNumber(root_ + "/proc/meminfo", name, 1);
    return kib.has_value() ? std::optional(*kib << 10) : std::nullopt;
  };
  reading.host_total = host("MemTotal:");
  reading.host_available = host("MemAvailable:");
  reading.resident = ReadResident();
  return reading;
}

uint64_t SystemLimits::ReadResident() const {
  return ReadNumber(root_ + "/proc/self/statm", "", 1).value_or(0) * getpagesize();
}

size_t SystemLimits::Cpus() const {
  cpu_set_t cores;
  uint64_t cpus = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
  const auto apply = [&](std::optional<uint64_t> quota, std::optional<uint64_t> period) {
    if (quota > 0U && period > 0U) cpus = std::min(cpus, (*quota + *period - 1) / *period);
  };
  for (const Words& folders : hierarchies_) {
    for (const std::string& folder : folders) {
      const std::string prefix = root_ + folder + "/cpu.";
      apply(ReadNumber(prefix + "max"), ReadNumber(prefix + "max", "", 1));
      apply(ReadNumber(prefix + "cfs_quota_us"), ReadNumber(prefix + "cfs_period_us"));
    }
  }
  return cpus;
}

uint64_t MemoryLimit(const MemoryReading& reading, std::optional<uint64_t> cap,
                     std::optional<uint64_t> limit_file) {
  std::optional<uint64_t> limit = Least(reading.cgroup_limit, limit_file);
  // For a container with no limit, a parent cgroup and the Downward API both give
  // the node's allocatable memory. That is most of the host's, and is not ours.
  const bool is_limited =
      reading.has_own_limit ||
      (limit.has_value() && *limit < reading.host_total.value_or(kUnlimited) / 2);
  if (!is_limited && !cap.has_value()) cap = kDefaultCap;
  if (reading.host_available.has_value()) {
    limit = Least(limit, *reading.host_available + reading.resident);
  }
  return *Least(limit, cap);
}

}  // namespace riffle::server
