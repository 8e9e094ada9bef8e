// The plane stage's inner loops, as a table of functions for one instruction set. Every table produces bit-identical
// results; see partial_sums.h.
#pragma once

#include <cstdint>
#include <span>

#include "engine/core/simd.h"
#include "stereobp/params.h"

namespace stereobp::planes {

struct Boundary;
struct FitMoments;
struct Particles;
struct PixelData;
struct Plane;
struct Samples;
struct Superpixels;

struct Kernels {
  // Writes the 24-bit census transform of row `y` of a packed image to census[0, width). The border is replicated.
  void (*compute_census_row)(const uint8_t* grayscale, int width, int height, int y, uint32_t* census);

  // Copies the first channel of `width` interleaved three-channel pixels to `channel`.
  void (*extract_channel)(const uint8_t* pixels, int width, uint8_t* channel);

  // Returns the weighted sum of the samples' absolute residuals from `plane`, each truncated at `truncation_px`.
  float (*sum_truncated_residuals)(const Samples& samples, const Plane& plane, float truncation_px);

  // Adds `samples` to `moments`. A sample's weight decreases linearly to 0 at an absolute residual of `tolerance_px`.
  void (*accumulate_moments)(const Samples& samples, float tolerance_px, FitMoments& moments);

  // The assignment step of StereoSLIC: sets the label of each pixel of row `y` to the nearest superpixel.
  void (*assign_superpixel_row)(const PixelData& pixels, int y, Superpixels& superpixels);

  // Returns the data term of energy.h for a superpixel with `samples` and `plane`.
  float (*compute_data_cost)(const PixelData& pixels, const Params& params, const Samples& samples, const Plane& plane);

  // Writes the smoothness term of energy.h for first[i] and second[j] to costs[i * second.count + j].
  void (*compute_smoothness_costs)(const Params& params, const Boundary& boundary, const Particles& first,
                                   const Particles& second, std::span<float> costs);
};

const Kernels& GetKernels(SimdTarget target);

}  // namespace stereobp::planes
