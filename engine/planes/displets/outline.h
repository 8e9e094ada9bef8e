// Measures whether a region's outline coincides with an object's outline in the images. A detector's mask may be from
// an earlier frame, coarse or incorrect.
#pragma once

#include <span>

#include "engine/planes/displets/observations.h"
#include "engine/planes/displets/regions.h"

namespace stereobp::displets {

// Translates the outline and sums the image contrast across it. Returns the ratio of the maximum for translations of
// up to 2 pixels to the maximum for translations of 5 to 12 pixels. A value above 1 indicates that the outline is
// aligned with an edge of this image.
float ComputeOutlineAlignment(const Observations& observations, const Region& region, int region_index);

// Returns the fraction of the outline's unoccluded top and sides at which the hull has no depth discontinuity to the
// surface outside. It is low for a real vehicle. `hull_disparities` is HullDisparityMap::disparities().
float ComputeOutlineContinuity(const Observations& observations, const Region& region, int region_index,
                               std::span<const float> hull_disparities);

}  // namespace stereobp::displets
