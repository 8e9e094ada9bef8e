// The rectify stage: converts every image of a decoded frame to the geometry of the matched rows.
//
// The two views are not resampled here. Their rectification maps are attached to the pair, and the matcher applies them
// as it reads the views, on its own threads or GPU. The images that are aligned with the left view (color, ignore mask
// and object labels) are resampled here, through the same maps.
#pragma once

#include <memory>
#include <optional>

#include "engine/camera/decode.h"
#include "engine/camera/frame_geometry.h"
#include "engine/camera/scratch_images.h"
#include "stereobp/matcher.h"

namespace stereobp::camera {

struct RectifiedFrame {
  StereoPair pair;                                     // The matcher's input; refers to `maps`.
  std::shared_ptr<const RectificationMaps> maps = {};  // Null if the input is rectified and needs no correction.
  // As in DecodedFrame, but with the size of the matched rows.
  std::optional<ImageView> left_color = {};
  std::optional<ImageView> ignore_mask = {};
  std::optional<ImageView> labels = {};  // Always kMono16.
};

// Returns RectifiedFrame::pair without its pixels and maps, which is enough for Matcher::MemoryNeeded.
StereoPair DescribePair(const InputDescription& input, const FrameGeometry& geometry);

// `cache` may be null. Throws as GetRectificationMaps does.
RectifiedFrame RectifyFrame(const DecodedFrame& decoded, const InputDescription& input, const FrameGeometry& geometry,
                            MapCache* cache, ScratchImages& scratch);

}  // namespace stereobp::camera
