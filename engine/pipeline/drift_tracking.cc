#include "engine/pipeline/drift_tracking.h"

#include "engine/camera/rectification_maps.h"

namespace stereobp {

struct DriftTracker::State {
  Calibration calibration;
  ImageSize view_size;
  bool auto_rectify = false;
  camera::DriftCorrection correction;
  std::shared_ptr<MapCache> private_cache;
};

namespace pipeline {

DriftTracking::DriftTracking(const FrameRequest& request, const camera::FrameGeometry& geometry,
                             const PipelineOptions& options)
    : request_(request), options_(options) {
  if (options.drift_tracker == nullptr) return;
  const auto& state = options.drift_tracker->state_;
  if (state && state->view_size == geometry.view_size && state->auto_rectify == request.auto_rectify &&
      state->calibration == request.calibration) {
    state_ = state;
    private_cache_ = state->private_cache;
  }
}

std::optional<camera::DriftCorrection> DriftTracking::GetCorrection() const {
  return state_ ? std::optional(state_->correction) : std::nullopt;
}

MapCache* DriftTracking::GetMapCache(const camera::FrameGeometry& geometry) {
  if (!geometry.correction) return options_.map_cache;
  // An untracked correction differs for every frame, so its maps would only evict useful ones.
  if (options_.drift_tracker == nullptr) return nullptr;
  if (options_.map_cache != nullptr) return options_.map_cache;
  if (!private_cache_) private_cache_ = std::make_shared<MapCache>(camera::EstimateMapBytes(geometry.downscaled_size));
  return private_cache_.get();
}

void DriftTracking::StoreCorrection(const camera::FrameGeometry& geometry) {
  if (options_.drift_tracker == nullptr) return;
  if (!geometry.correction) {
    options_.drift_tracker->Reset();
  } else if (geometry.correction != GetCorrection() || private_cache_ != state_->private_cache) {
    options_.drift_tracker->state_ = std::make_shared<const DriftTracker::State>(
        request_.calibration, geometry.view_size, request_.auto_rectify, *geometry.correction, private_cache_);
  }
}

}  // namespace pipeline
}  // namespace stereobp
