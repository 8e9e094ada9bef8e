// A full-resolution disparity map of the fitted hulls. Each region holds the hull that was last rendered into it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/planes/displets/proposals.h"

namespace stereobp::displets {

// RenderProposal and InvalidateBackground may be called concurrently for different regions.
class HullDisparityMap {
 public:
  static constexpr size_t kBytesPerPixel = sizeof(float) + sizeof(int32_t);

  // Sets every disparity to 0.
  void Reset(const Observations& observations, std::span<const Region> regions);

  // Overwrites the pixels of `region` with the disparity of the proposal's hull, or of a slightly dilated hull where
  // the hull itself does not cover them. The wheels get 0.
  void RenderProposal(const DispletKernels& kernels, const Observations& observations, const Region& region,
                      const Proposal& proposal);

  // Sets the disparity to 0 at the region's outliers that continue a surface outside the region. This removes the
  // background within a misaligned mask, but not windows, which are enclosed by inliers on the vehicle's body. Returns
  // the number of removed matched pixels, as a fraction of the region's pixel count.
  float InvalidateBackground(const Observations& observations, const Region& region, int region_index);

  // 0 for pixels without a hull.
  [[nodiscard]] std::span<const float> disparities() const { return disparities_; }

 private:
  std::vector<float> disparities_;
  std::vector<int32_t> queue_storage_;  // One flood-fill queue of pixel indices per region.
  std::array<int, kMaxObjects> queue_offsets_ = {};
};

}  // namespace stereobp::displets
