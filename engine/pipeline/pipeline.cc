#include "stereobp/pipeline.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <opencv2/core/utility.hpp>

#include "engine/camera/decode.h"
#include "engine/camera/rectify.h"
#include "engine/diagnostics/diagnose.h"
#include "engine/diagnostics/realign.h"
#include "engine/pipeline/drift_tracking.h"
#include "engine/pipeline/frame_setup.h"
#include "engine/pipeline/masking.h"
#include "engine/pipeline/outputs.h"
#include "stereobp/progress.h"

namespace stereobp {
namespace {

using pipeline::FrameSetup;

std::optional<MutableImageView> GetOptionalView(std::optional<Image>& image) {
  return image.transform(&Image::mutable_view);
}

// Points the matcher's outputs at the result's images. Depth is omitted, because it is computed after masking.
MatchOutputs BindMatchOutputs(const FrameSetup& setup, PipelineResult& result, camera::ScratchImages& scratch) {
  MatchOutputs outputs{.disparity = result.disparity->mutable_view(),
                       .confidence = GetOptionalView(result.confidence),
                       .normals = GetOptionalView(result.normals)};
  if (setup.geometry.rig) outputs.camera = setup.geometry.GetMatchedCamera();
  if (setup.geometry.rig && setup.geometry.rig->is_metric) outputs.depth_scale = setup.geometry.GetDepthScale();
  if (setup.NeedsGrayscale()) {
    outputs.greys = std::array{scratch.Allocate(setup.geometry.matched_size, PixelFormat::kMono8),
                               scratch.Allocate(setup.geometry.matched_size, PixelFormat::kMono8)};
  }
  return outputs;
}

diagnostics::MatchedFrame DescribeMatchedFrame(const camera::RectifiedFrame& rectified, const MatchOutputs& outputs,
                                               DisparityRange range) {
  diagnostics::MatchedFrame frame{.grayscale = {rectified.pair.left, rectified.pair.right},
                                  .disparity = outputs.disparity,
                                  .range = range,
                                  .ignore_mask = rectified.ignore_mask};
  if (outputs.greys) frame.grayscale = {(*outputs.greys)[0], (*outputs.greys)[1]};
  return frame;
}

MatchOutputs BindDepthOutputs(const FrameSetup& setup, PipelineResult& result) {
  return {.disparity = result.disparity->mutable_view(),
          .depth_m = GetOptionalView(result.depth_m),
          .depth_mm = GetOptionalView(result.depth_mm),
          .depth_scale = setup.geometry.GetDepthScale()};
}

// Copies the left view, in color if it has any, and zeroes the pixels that map to outside the raw image.
void WriteRectifiedLeft(const camera::RectifiedFrame& rectified, const ImageView& grayscale, Image& output) {
  CopyPixels(rectified.left_color.value_or(grayscale), output.mutable_view());
  if (!rectified.maps) return;
  const size_t pixel_bytes = BytesPerPixel(output.format());
  for (const auto& [y, begin, end] : rectified.maps->Gaps(0)) {
    std::memset(output.Row(y) + begin * pixel_bytes, 0, (end - begin) * pixel_bytes);
  }
}

// A frame after the rectify and match stages, with one drift correction.
struct MatchPass {
  camera::ScratchImages scratch = {};  // Owns the pixels of the other members.
  camera::RectifiedFrame rectified = {};
  MatchOutputs outputs = {};
  diagnostics::MatchedFrame matched = {};
  diagnostics::ValidityMask validity;
};

// Writes the disparity, confidence, normals and summary of `result`.
MatchPass RectifyAndMatch(const FrameRequest& request, const FrameSetup& setup, const camera::DecodedFrame& decoded,
                          Matcher& matcher, const PipelineOptions& options, MapCache* cache, PipelineResult& result) {
  MatchPass pass{.validity = diagnostics::ValidityMask(setup.geometry.matched_size)};
  // Downscale, attach the maps to the pair, and resample the color, ignore mask and labels.
  pass.rectified = camera::RectifyFrame(decoded, setup.input, setup.geometry, cache, pass.scratch);

  StereoPair pair = pass.rectified.pair;
  ObjectMask objects;
  if (request.objects) {
    objects = pipeline::DescribeObjectMask(*request.objects, setup.geometry);
    objects.labels = pass.rectified.labels.value_or(ImageView());
    objects.shapes = options.shapes;
    pair.objects = &objects;
  }
  pass.outputs = BindMatchOutputs(setup, result, pass.scratch);
  result.summary = matcher.Match(pair, setup.params, pass.outputs, options.match);

  ReportProgress();
  pass.matched = DescribeMatchedFrame(pass.rectified, pass.outputs, result.summary.range);
  pass.validity = pipeline::FindUnobservedPixels(pass.rectified, pass.matched);
  return pass;
}

// Returns the correction with which to match `pair` again, if there is a better one.
std::optional<camera::DriftCorrection> FindBetterCorrection(const camera::FrameGeometry& geometry,
                                                            const StereoPair& pair,
                                                            const diagnostics::SparseMatches& sparse,
                                                            const diagnostics::VerificationMatcher& verifier) {
  const std::optional<camera::DriftCorrection> correction = diagnostics::SelectCorrection(geometry, sparse);
  // Swapped raw views look like a drift, and correcting it would hide the fault.
  const bool is_swapped = correction && geometry.HasRawInput() && diagnostics::HasMisalignedRows(sparse) &&
                          verifier.IsAlignedWhenSwapped(geometry, pair);
  return is_swapped ? std::nullopt : correction;
}

void ReportDrift(const FrameRequest& request, const FrameSetup& setup, const diagnostics::SparseMatches& sparse,
                 PipelineResult& result) {
  const camera::FrameGeometry& geometry = setup.geometry;
  if (!sparse.fit || !sparse.HasMatches()) return;
  result.drift = diagnostics::DriftEstimator(geometry).DescribeDrift(*sparse.fit);
  const auto affects_every_pixel = [](const Diagnostic& fault) {
    return fault.code != DiagnosticCode::kOutOfRange && fault.code != DiagnosticCode::kBeyondInfinity;
  };
  if (!geometry.correction || std::ranges::any_of(result.diagnostics, affects_every_pixel)) return;
  if (geometry.rig) {
    result.corrected_calibration =
        camera::MakeCorrectedCalibration(request.calibration, geometry.GetCorrectedRig(), geometry.view_size);
  }
  if (const auto warning = diagnostics::DetectLargeDrift(geometry, *result.drift))
    result.diagnostics.push_back(*warning);
}

}  // namespace

PipelineResult ProcessFrame(const FrameRequest& request, const Params& params, Matcher& matcher,
                            const PipelineOptions& options) {
  // The second correction refines a large first one.
  constexpr int kMaxCorrectionCount = 2;
  FrameSetup setup = pipeline::MakeFrameSetup(request, params);
  camera::FrameGeometry& geometry = setup.geometry;
  const std::optional<int> max_threads = options.match.max_threads;
  const diagnostics::VerificationMatcher verifier(matcher, max_threads);
  camera::ScratchImages scratch;

  // Decode: from the camera's format and layout to two views that the matcher can read.
  const camera::DecodeOptions decode_options{.exchange_views = geometry.ExchangesViews(),
                                             .decode_color = setup.needs_color,
                                             .max_threads = max_threads.value_or(AvailableCores())};
  const camera::DecodedFrame decoded = camera::DecodeFrame(request, decode_options, scratch);

  // Rectify and match: with the stream's drift correction, and again if the matches show a better one.
  pipeline::DriftTracking tracking(request, geometry, options);
  if (setup.corrects_drift) geometry.correction = tracking.GetCorrection();
  PipelineResult result = pipeline::AllocateOutputs(setup, options.buffer_pool);
  const auto run_pass = [&] {
    return RectifyAndMatch(request, setup, decoded, matcher, options, tracking.GetMapCache(geometry), result);
  };
  std::optional<MatchPass> pass = run_pass();
  diagnostics::SparseMatches sparse;
  if (setup.InspectsViews()) sparse = diagnostics::InspectFrame(geometry, pass->matched, pass->validity);
  for (int i = 0; setup.corrects_drift && i < kMaxCorrectionCount; ++i) {
    const std::optional<camera::DriftCorrection> correction =
        FindBetterCorrection(geometry, pass->rectified.pair, sparse, verifier);
    if (!correction) break;
    geometry.correction = correction == camera::DriftCorrection{} ? std::nullopt : correction;
    if (options.match.history != nullptr) options.match.history->Reset();  // It holds the misaligned result.
    pass.reset();
    pass = run_pass();
    sparse = diagnostics::RunFullCheck(geometry, pass->matched, pass->validity);
  }

  // Diagnose: invalidate the pixels that are affected by a fault.
  ReportProgress();
  if (setup.runs_diagnostics) {
    result.diagnostics = diagnostics::DiagnoseFrame(request.checks, geometry, pass->rectified.pair, pass->matched,
                                                    sparse, verifier, pass->validity);
  }
  const bool is_withheld = std::ranges::any_of(result.diagnostics, &Diagnostic::result_withheld);
  if (setup.corrects_drift && !is_withheld) tracking.StoreCorrection(geometry);
  ReportDrift(request, setup, sparse, result);

  // Mask: write the "unknown" value at the invalid pixels.
  pipeline::ApplyValidityMask(pass->validity, pass->outputs);
  if (is_withheld) result.summary.objects.clear();

  // Depth: from the masked disparity.
  if (result.depth_m || result.depth_mm) matcher.ComputeDepth(BindDepthOutputs(setup, result), options.match);

  // Encode: add the left view, crop to the region, and build the point cloud.
  if (result.rectified_left) WriteRectifiedLeft(pass->rectified, pass->matched.grayscale[0], *result.rectified_left);
  pipeline::EncodeOutputs(setup, options.buffer_pool, result);
  if (geometry.rig || request.region || geometry.downscale > 1) result.geometry = geometry.DescribeRegion();
  return result;
}

void DisableOpenCvThreads() { cv::setNumThreads(0); }

}  // namespace stereobp
