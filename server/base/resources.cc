#include "server/base/resources.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>
#include <string>

#include "stereobp/matcher.h"

namespace stereobp::server {
namespace {

template <class T>
void LowerLimit(std::optional<T>& limit, T value) {
  limit = std::min(limit.value_or(value), value);
}

// Lowers `limits` to those of one cgroup directory. A missing file, "max" or -1 means no limit.
void ApplyCgroupLimits(const std::filesystem::path& directory, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    if (uint64_t bytes = 0; std::ifstream(directory / name) >> bytes) LowerLimit(limits.memory_bytes, bytes);
  }
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(directory / "cpu.max") >> quota >> period)) {
    std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
    std::ifstream(directory / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) LowerLimit(limits.core_count, quota / period);
}

}  // namespace

CgroupLimits ReadCgroupLimits(const std::filesystem::path& root) {
  CgroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH. CONTROLLERS is the mount directory in v1, and empty in v2.
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    std::filesystem::path directory = root / "sys/fs/cgroup" / controllers;
    ApplyCgroupLimits(directory, limits);
    for (const std::filesystem::path& component : std::filesystem::path(path).relative_path())
      ApplyCgroupLimits(directory /= component, limits);
  }
  return limits;
}

HostResources GetHostResources(const CgroupLimits& limits) {
  HostResources host{.core_count = AvailableCores(),
                     .memory_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)};
  if (limits.core_count)
    host.core_count = static_cast<int>(std::min<double>(host.core_count, std::ceil(*limits.core_count)));
  if (limits.memory_bytes) host.memory_bytes = std::min(host.memory_bytes, *limits.memory_bytes);
  return host;
}

int GetDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min<rlim_t>(limit.rlim_cur, INT_MAX));
}

void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace stereobp::server
