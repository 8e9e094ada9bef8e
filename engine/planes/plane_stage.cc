#include "engine/planes/plane_stage.h"

#include "engine/core/scalar_arithmetic.h"

namespace stereobp::planes {
namespace {

size_t EstimateBytesWithoutDisplets(ImageSize size, const Params& params) {
  const int superpixel_count = SuperpixelGrid(size.width, size.height, params.superpixel_side_px).GetCellCount();
  // The last three terms are the superpixel label, and the prior's disparity and weight.
  constexpr size_t kBytesPerPixel = PixelData::kBytesPerPixel + sizeof(uint16_t) + sizeof(int16_t) + sizeof(uint8_t);
  return kBytesPerPixel * size.pixel_count() + superpixel_count * sizeof(Superpixel) +
         BoundaryGraph::EstimateMemoryBytes(superpixel_count) + ParticleBp::EstimateMemoryBytes(superpixel_count);
}

}  // namespace

size_t PlaneStage::EstimateMemoryBytes(const StereoPair& pair, const Params& params) {
  return EstimateBytesWithoutDisplets(pair.Size(), params) +
         (pair.objects != nullptr ? displets::DispletStage::EstimateMemoryBytes(pair.Size(), pair.objects->detect) : 0);
}

RunOutputs PlaneStage::Prepare(ImageSize size, const Params& params) {
  // Growing the vectors in place would over-allocate, and would retain each one's peak size from a different frame.
  if (const size_t required_bytes = EstimateBytesWithoutDisplets(size, params); required_bytes > allocated_bytes_) {
    *this = {};
    allocated_bytes_ = required_bytes;
  }
  return pixels_.Allocate(size);
}

Prior PlaneStage::Fit(const StereoPair& pair, const Params& params, DisparityRange range, const HostContext& context) {
  pixels_.ComputeFeatures(pair, context);
  pixels_.segments = {};
  pixels_.segments = displet_stage_.FitHulls(pixels_, pair.objects, params.plane_seed, context);
  ComputeSuperpixels(pixels_, params.superpixel_side_px, context, superpixels_);
  boundary_graph_.Build(pixels_, superpixels_);
  const std::span<ObjectNode> objects = displet_stage_.MakeObjectNodes(superpixels_.items, params, context);
  const ParticleBp::Problem problem{pixels_, params, boundary_graph_, superpixels_.items, objects};
  energies_.resize(params.plane_iterations);
  for (int i = 0; i < params.plane_iterations; ++i) energies_[i] = solver_.RunIteration(problem, i, context);
  return RenderPrior(params, range, context);
}

Prior PlaneStage::RenderPrior(const Params& params, DisparityRange range, const HostContext& context) {
  prior_disparity_.resize(pixels_.pixel_count());
  prior_weight_.assign(pixels_.pixel_count(), params.plane_prior_weight);
  const auto max_label = static_cast<float>(range.count - 1);
  context.region.Run(pixels_.height, [&](int y, int /*thread*/) {
    for (int x = 0; x < pixels_.width; ++x) {
      const size_t index = pixels_.GetIndex(x, y);
      const Plane& plane = superpixels_.items[superpixels_.labels[index]].plane;
      const float label = plane.GetDisparity(x, y) - static_cast<float>(range.min);
      // One extra fractional bit, for rounding to nearest.
      const int fixed_label = static_cast<int>(Min(Max(label, 0.0F), max_label) * 2 * kDisparityScale);
      prior_disparity_[index] = range.min * kDisparityScale + (fixed_label + 1) / 2;
    }
  });
  displet_stage_.RenderPrior(superpixels_, range, context, prior_disparity_, prior_weight_);
  return {prior_disparity_.data(), prior_weight_.data()};
}

void PlaneStage::AddPriorToPlan(FramePlan& plan) {
  // A match in front of a plane, such as a pole, is more often correct than one behind it, such as a reflection.
  constexpr int kNearTruncation = 3 * kDisparityScale / 2;
  constexpr int kFarTruncation = 3 * kDisparityScale;
  EnablePrior(plan, kNearTruncation, kFarTruncation);
}

}  // namespace stereobp::planes
