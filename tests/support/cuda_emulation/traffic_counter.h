// Measures memory coalescing by grouping the accesses of individual threads into per-warp requests.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cuda_emulation/control.h"

namespace cuda_emulation {

// The nth execution of one access site by each lane of a warp counts as one request. This is exact for converged lanes,
// and overestimates traffic if lanes skip different iterations.
class TrafficCounter {
 public:
  void RecordAccess(int thread, const void* return_address, const void* address, size_t bytes) {
    AccessSite& site = sites_[{thread / warpSize, return_address}];
    const size_t request_index = site.execution_counts[thread % warpSize]++;
    if (request_index == site.requests.size()) site.requests.push_back({.bytes_per_lane = bytes, .addresses = {}});
    site.requests[request_index].addresses.push_back(reinterpret_cast<uintptr_t>(address));
  }

  void EndBlock() {
    for (auto& [key, site] : sites_) {
      for (auto& [bytes_per_lane, addresses] : site.requests) {
        traffic_.min_sector_count += (SortAndDeduplicate(addresses) * bytes_per_lane + kSectorBytes - 1) / kSectorBytes;
        for (uintptr_t& address : addresses) address /= kSectorBytes;
        traffic_.sector_count += SortAndDeduplicate(addresses);
        accessed_sectors_.insert(addresses.begin(), addresses.end());
      }
    }
    sites_.clear();
    traffic_.distinct_sector_count = accessed_sectors_.size();
  }

  [[nodiscard]] const MemoryTraffic& traffic() const { return traffic_; }

 private:
  static constexpr size_t kSectorBytes = 32;

  struct Request {
    size_t bytes_per_lane;
    std::vector<uintptr_t> addresses;
  };
  struct AccessSite {
    size_t execution_counts[warpSize] = {};
    std::vector<Request> requests;
  };

  static size_t SortAndDeduplicate(std::vector<uintptr_t>& values) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values.size();
  }

  std::map<std::pair<int, const void*>, AccessSite> sites_;
  std::unordered_set<uintptr_t> accessed_sectors_;
  MemoryTraffic traffic_;
};

}  // namespace cuda_emulation
