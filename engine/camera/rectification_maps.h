// Builds the RectificationMaps of a frame from its rig's lens models.
#pragma once

#include <cstddef>
#include <memory>

#include "engine/camera/frame_geometry.h"
#include "stereobp/camera.h"

namespace stereobp::camera {

// Returns maps from the matched rows to the downscaled raw views, from `cache` if it is not null and has them. Requires
// geometry.NeedsRectification(). Throws InvalidArgument if every pixel of a view maps to outside its raw image.
std::shared_ptr<const RectificationMaps> GetRectificationMaps(const FrameGeometry& geometry, MapCache* cache);

// Returns an upper bound on the memory to build and hold maps of `matched_size`.
size_t EstimateMapBytes(ImageSize matched_size);

}  // namespace stereobp::camera
