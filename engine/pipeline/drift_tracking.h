// Reads and updates the DriftTracker of a frame's stream.
#pragma once

#include <memory>
#include <optional>

#include "engine/camera/frame_geometry.h"
#include "stereobp/pipeline.h"

namespace stereobp::pipeline {

class DriftTracking {
 public:
  // Does nothing without options.drift_tracker. The arguments must outlive this object.
  DriftTracking(const FrameRequest& request, const camera::FrameGeometry& geometry, const PipelineOptions& options);

  // Returns the stream's correction, if it was estimated for the same calibration and view size.
  [[nodiscard]] std::optional<camera::DriftCorrection> GetCorrection() const;

  // Returns the cache for the maps of `geometry`, or null if no later frame will use them.
  [[nodiscard]] MapCache* GetMapCache(const camera::FrameGeometry& geometry);

  // Makes the correction of `geometry` that of the stream.
  void StoreCorrection(const camera::FrameGeometry& geometry);

 private:
  const FrameRequest& request_;
  const PipelineOptions& options_;
  std::shared_ptr<const DriftTracker::State> state_;  // Null unless it applies to this frame.
  std::shared_ptr<MapCache> private_cache_;           // Substitutes for a null options_.map_cache.
};

}  // namespace stereobp::pipeline
