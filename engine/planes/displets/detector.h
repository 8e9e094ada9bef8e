// Segments the cars and vans of a frame from its disparity map, for callers that have no object detector.
//
// Each round takes the largest remaining obstacle on the road plane, fits a hull to the points around it, and labels
// the superpixels as that vehicle or background with a CRF. The mask also contains other obstacles, so DispletStage
// fits and validates it like a caller's mask, and additionally applies IsPlausibleDetection.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/planes/displets/obstacles.h"
#include "engine/planes/displets/proposals.h"
#include "engine/planes/displets/vehicle_crf.h"

namespace stereobp::displets {

class VehicleDetector {
 public:
  static size_t EstimateMemoryBytes(ImageSize size);
  [[nodiscard]] size_t allocated_bytes() const { return allocated_bytes_; }

  // Returns a kMono8 mask with 0 for the background and one label per candidate, which is valid until the next call.
  // pixels.segments must be empty, and observations.region_indices is not used.
  ImageView DetectVehicles(const planes::PixelData& pixels, Observations observations, int seed,
                           const HostContext& context);

 private:
  void LabelObstacles(const Observations& observations, const Road& road, int seed, const HostContext& context);
  void InitializeCostModel(const Observations& observations, const Road& road, Vector3 center);

  // Smaller than those of the plane stage, so that they follow the outline of a distant vehicle.
  planes::Superpixels superpixels_;
  planes::BoundaryGraph boundary_graph_;
  ObstacleMap obstacles_;
  HullSearch search_;
  VehicleCrf crf_;
  std::vector<uint8_t> superpixel_labels_;
  std::vector<uint8_t> pixel_labels_;
  size_t allocated_bytes_ = 0;
};

// Returns whether `proposal`, for a region of a detected mask, is a car or a van: its hull has a low energy and stands
// on the road, and the region is most of the hull's silhouette. A hull also fits parts of walls, bushes and furniture,
// but rarely meets these conditions there.
bool IsPlausibleDetection(const DispletKernels& kernels, const Observations& observations, const Road& road,
                          const Region& region, const Proposal& proposal);

}  // namespace stereobp::displets
