#include "server/base/resources.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "tests/support/temporary_directory.h"

namespace stereobp::server {
namespace {

// Creates `files` (path to contents) under a temporary root, and reads the limits from there.
CgroupLimits ReadLimitsFromFiles(const std::map<std::string, std::string>& files) {
  const test::TemporaryDirectory directory;
  const std::filesystem::path root = directory / "root";
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }
  return ReadCgroupLimits(root);
}

TEST(CgroupLimits, Version2UsesMinimumOverAncestors) {
  const CgroupLimits limits = ReadLimitsFromFiles({{"proc/self/cgroup", "0::/pod/app\n"},
                                                   {"sys/fs/cgroup/pod/memory.max", "500000000\n"},
                                                   {"sys/fs/cgroup/pod/cpu.max", "max 100000\n"},
                                                   {"sys/fs/cgroup/pod/app/memory.max", "max\n"},
                                                   {"sys/fs/cgroup/pod/app/cpu.max", "50000 100000\n"}});
  EXPECT_EQ(limits.core_count, 0.5);
  EXPECT_EQ(GetHostResources(limits).core_count, 1);
  EXPECT_EQ(GetHostResources(limits).memory_bytes, 500'000'000);
}

TEST(CgroupLimits, Version1ReadsContainerLimitsAtMountRoot) {
  const CgroupLimits limits =
      ReadLimitsFromFiles({{"proc/self/cgroup", "4:memory:/docker/ab\n3:cpu,cpuacct:/docker/ab\n"},
                           {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1024\n"},
                           {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "250000\n"},
                           {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.core_count, 2.5);
  EXPECT_EQ(limits.memory_bytes, 1024);
  EXPECT_EQ(ReadLimitsFromFiles({}).core_count, std::nullopt);
}

}  // namespace
}  // namespace stereobp::server
