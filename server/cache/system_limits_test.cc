#include "server/cache/system_limits.h"

#include <unistd.h>

#include <filesystem>

#include "core/testing/testing.h"

namespace riffle::server {
namespace {

constexpr uint64_t kMiB = 1 << 20;

class SystemLimitsTest : public testing::Test {
 protected:
  SystemLimitsTest() {
    Put("proc/meminfo",
        "MemTotal:       16777216 kB\nMemFree: 1 kB\nMemAvailable:    8388608 kB\n");
    Put("proc/self/statm", absl::StrCat("99999 ", 32 * kMiB / getpagesize(), " 1 1 0 1 0\n"));
  }

  void Put(const std::string& name, std::string_view contents) {
    std::filesystem::create_directories(std::filesystem::path(root_.Path(name)).parent_path());
    root_.Write(name, contents);
  }
  void MountV2(std::string_view cgroup) {
    Put("proc/self/cgroup", absl::StrCat("0::", cgroup, "\n"));
    Put("proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  }
  uint64_t LimitMiB(std::optional<uint64_t> cap = {}, std::optional<uint64_t> file = {}) const {
    return MemoryLimit(SystemLimits(root_.Path("")).ReadMemory(), cap, file) / kMiB;
  }

  TempFolder root_;
};

TEST_F(SystemLimitsTest, V2TakesTheLeastOfMaxHighAndParents) {
  MountV2("/kubepods/pod1/app");
  Put("sys/fs/cgroup/kubepods/pod1/app/memory.max", "1073741824\n");
  Put("sys/fs/cgroup/kubepods/pod1/app/memory.high", "max\n");
  EXPECT_EQ(LimitMiB(), 1024U);
  Put("sys/fs/cgroup/kubepods/pod1/app/memory.high", "943718400\n");
  EXPECT_EQ(LimitMiB(), 900U);
  Put("sys/fs/cgroup/kubepods/pod1/memory.max", "536870912\n");
  EXPECT_EQ(LimitMiB(), 512U);
  EXPECT_EQ(LimitMiB(300 * kMiB), 300U);
  EXPECT_EQ(LimitMiB(300 * kMiB, 96 * kMiB), 96U);
}

TEST_F(SystemLimitsTest, V2InACgroupNamespace) {
  MountV2("/");
  Put("sys/fs/cgroup/memory.max", "67108864\n");
  Put("sys/fs/cgroup/cpu.max", "50000 100000\n");
  EXPECT_EQ(LimitMiB(), 64U);
  EXPECT_EQ(SystemLimits(root_.Path("")).Cpus(), 1U);
  Put("sys/fs/cgroup/cpu.max", "max 100000\n");
  EXPECT_EQ(SystemLimits(root_.Path("")).Cpus(), SystemLimits("/nonexistent").Cpus());
}

TEST_F(SystemLimitsTest, V1WithTheContainersCgroupMountedAsTheRoot) {
  Put("proc/self/cgroup", "5:cpu,cpuacct:/pods/a\n4:memory:/pods/a\n0::/\n");
  Put("proc/self/mountinfo",
      "31 22 0:27 /pods/a /sys/fs/cgroup/my\\040memory ro - cgroup cgroup rw,memory\n"
      "32 22 0:28 /pods/a /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n");
  Put("sys/fs/cgroup/my memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(LimitMiB(), 256U);
  Put("sys/fs/cgroup/my memory/memory.limit_in_bytes", "2147483648\n");
  EXPECT_EQ(LimitMiB(), 2048U);
  Put("sys/fs/cgroup/my memory/memory.stat", "cache 0\nhierarchical_memory_limit 1073741824\n");
  EXPECT_EQ(LimitMiB(), 1024U);
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(SystemLimits(root_.Path("")).Cpus(), 1U);
}

TEST_F(SystemLimitsTest, TheNodesMemoryIsNotOurs) {
  MountV2("/kubepods/app");
  Put("sys/fs/cgroup/kubepods/app/memory.max", "max\n");
  Put("sys/fs/cgroup/kubepods/memory.max", absl::StrCat(15'000 * kMiB));
  EXPECT_EQ(LimitMiB(), 256U);
  EXPECT_EQ(LimitMiB({}, 15'000 * kMiB), 256U);
  EXPECT_EQ(LimitMiB({}, 1024 * kMiB), 1024U);
  EXPECT_EQ(LimitMiB(2048 * kMiB), 2048U);
  EXPECT_EQ(LimitMiB(12'000 * kMiB), 8192U + 32) << "what is available, and what is ours already";
}

TEST_F(SystemLimitsTest, WithNothingToReadThereIsOnlyTheDefaultCap) {
  EXPECT_EQ(MemoryLimit(SystemLimits("/nonexistent").ReadMemory(), {}, {}), 256 * kMiB);
}

}  // namespace
}  // namespace riffle::server
