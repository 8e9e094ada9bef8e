// Determines the cores, memory and descriptors available to the process. In a container, the cgroup limits are lower
// than the machine's totals, and the server's defaults must follow them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace stereobp::server {

// An unset field is unlimited.
struct CgroupLimits {
  std::optional<double> core_count;
  std::optional<uint64_t> memory_bytes;
};

// Returns the minimum limits over this process's cgroup and its ancestors, for cgroup v1 or v2. `root` is the
// directory that contains proc/ and sys/.
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root = "/");

struct HostResources {
  int core_count = 1;
  uint64_t memory_bytes = 0;
};

// Returns the machine's resources, capped by `limits`.
HostResources GetHostResources(const CgroupLimits& limits = ReadCgroupLimits());

// Returns the soft limit on the number of open descriptors.
int GetDescriptorLimit();
// Raises that limit to the hard limit.
void RaiseDescriptorLimit();

}  // namespace stereobp::server
