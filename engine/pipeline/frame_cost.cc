// The cost model of EstimateFrameCost. The unit of work is one iteration on one disparity of one pixel.
#include <algorithm>
#include <cstdint>

#include "engine/camera/rectification_maps.h"
#include "engine/camera/rectify.h"
#include "engine/diagnostics/verification_matcher.h"
#include "engine/pipeline/frame_setup.h"
#include "engine/pipeline/outputs.h"
#include "engine/plan/volume_plan.h"
#include "engine/planes/superpixels.h"
#include "stereobp/pipeline.h"

namespace stereobp {
namespace pipeline {
namespace {

constexpr uint64_t kDecodeWorkPerPixel = 256;  // For one pixel of both views, from PNG or JPEG files.
constexpr uint64_t kPlaneWorkPerPixel = 2000;
constexpr uint64_t kPlaneWorkPerSuperpixelIteration = 100'000;
constexpr uint64_t kMaxHullFittingWork = 3'000'000'000;  // For all objects of a frame.

uint64_t EstimateSolverWorkPerPixel(const Params& params, int width) {
  // An automatic range counts as a quarter of the width, which few scenes exceed.
  const int label_count = params.num_disparities.value_or(std::clamp(width / 4, 1, kMaxDisparities));
  // A smoothness penalty that grows over many labels takes several passes per message. Each counts as an iteration.
  const int pass_count = PlanVolume(1, 1, params, {0, label_count}).penalty.GetPassCount();
  return label_count * std::max<uint64_t>(static_cast<uint64_t>(params.iterations) * std::max(pass_count, 1), 1);
}

uint64_t EstimateMatchWork(const Params& params, ImageSize size, const std::optional<ObjectLabels>& objects) {
  const uint64_t solver_work = size.pixel_count() * EstimateSolverWorkPerPixel(params, size.width);
  const uint64_t initial_work = solver_work * (1 + params.self_tuning_iterations);
  if (params.plane_iterations == 0) return initial_work;
  const uint64_t superpixel_count =
      planes::SuperpixelGrid(size.width, size.height, params.superpixel_side_px).GetCellCount();
  const uint64_t plane_work = size.pixel_count() * kPlaneWorkPerPixel +
                              superpixel_count * params.plane_iterations * kPlaneWorkPerSuperpixelIteration;
  // The solver runs again with the planes as its prior, and objects need a second plane fit. Detection fits
  // each hull twice.
  return initial_work + plane_work + solver_work + (objects ? plane_work + kMaxHullFittingWork : 0) +
         (objects && objects->detect ? kMaxHullFittingWork : 0);
}

size_t GetGrayscaleBytes(const FrameSetup& setup) {
  return setup.NeedsGrayscale() ? 2 * setup.geometry.matched_size.pixel_count() : 0;
}

// Returns the host memory that the stages other than the matcher allocate, excluding the outputs. The validity mask
// (one bit per pixel) has no term: the terms for the maps, the ignore mask and the diagnostics overestimate by more
// than that.
size_t EstimateStageBytes(const FrameRequest& request, const FrameSetup& setup) {
  const size_t input_pixel_count = setup.input.size.pixel_count();
  const size_t downscaled_pixel_count = setup.geometry.downscaled_size.pixel_count();
  const size_t matched_pixel_count = setup.geometry.matched_size.pixel_count();
  size_t bytes = setup.input.scratch_bytes + GetGrayscaleBytes(setup);
  // The color image and the ignore mask each have up to four copies: two at full resolution, one downscaled and one
  // rectified.
  const size_t resampled_bytes_per_pixel = (setup.needs_color ? 3 : 0) + (request.ignore_mask ? 1 : 0);
  bytes += resampled_bytes_per_pixel * (2 * input_pixel_count + 2 * downscaled_pixel_count);
  if (setup.geometry.downscale > 1) {
    bytes += BytesPerPixel(setup.input.format) * (input_pixel_count + 2 * downscaled_pixel_count);
  }
  if (setup.geometry.NeedsRectification()) bytes += camera::EstimateMapBytes(setup.geometry.matched_size);
  if (request.objects) bytes += 2 * matched_pixel_count;
  if (setup.InspectsViews()) bytes += 4 * matched_pixel_count;  // The widest patch search, or a verification match.
  return bytes;
}

MemoryUse EstimateWorkingMemory(const FrameRequest& request, const FrameSetup& setup, const Params& params,
                                const Matcher& matcher) {
  const StereoPair pair = camera::DescribePair(setup.input, setup.geometry);
  StereoPair pair_with_objects = pair;
  ObjectMask objects;
  if (request.objects) {
    objects = DescribeObjectMask(*request.objects, setup.geometry);
    pair_with_objects.objects = &objects;
  }
  MemoryUse memory = matcher.MemoryNeeded(pair_with_objects, params);
  if (memory.device_bytes > 0) {  // A GPU matcher's estimate excludes its buffers for MatchOutputs::greys.
    memory.host_bytes += GetGrayscaleBytes(setup);
    memory.device_bytes += GetGrayscaleBytes(setup);
  }
  if (setup.runs_diagnostics) {
    const MemoryUse verification = diagnostics::VerificationMatcher::EstimateMemory(pair, matcher);
    memory.host_bytes = std::max(memory.host_bytes, verification.host_bytes);
    memory.device_bytes = std::max(memory.device_bytes, verification.device_bytes);
  }
  memory.host_bytes += EstimateStageBytes(request, setup);
  return memory;
}

}  // namespace
}  // namespace pipeline

FrameCost EstimateFrameCost(const FrameRequest& request, const Params& params, const Matcher& matcher) {
  pipeline::FrameSetup setup = pipeline::MakeFrameSetup(request, params);
  if (setup.corrects_drift) setup.geometry.correction.emplace();  // Any frame may turn out to need a correction.
  // This comes before the work estimate because it validates `params`.
  const MemoryUse working_memory = pipeline::EstimateWorkingMemory(request, setup, setup.params, matcher);
  const uint64_t pixel_count = setup.input.size.pixel_count();
  const ImageSize matched_size = setup.geometry.matched_size;
  const uint64_t decode_work = setup.input.is_compressed ? pixel_count * pipeline::kDecodeWorkPerPixel : 0;
  return {.pixel_count = pixel_count,
          .matched_width = matched_size.width,
          .work = decode_work + pipeline::EstimateMatchWork(params, matched_size, request.objects),
          .working_memory = working_memory,
          .output_bytes = pipeline::EstimateOutputBytes(setup),
          .history_bytes = StreamHistory::BytesFor(matched_size, params)};
}

}  // namespace stereobp
