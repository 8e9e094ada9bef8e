// `stereobp eval`: measures accuracy against ground truth, optionally with vehicle priors, an ablation or OpenCV's
// SGBM.
#include <algorithm>
#include <format>

#include "client/cli/commands/commands.h"
#include "client/cli/eval/sgbm.h"
#include "client/cli/files/visualization.h"
#include "client/cli/messages.h"
#include "client/cli/output/console.h"
#include "client/cli/output/frame_error_log.h"
#include "client/cli/output/score_table.h"
#include "engine/io/codec.h"
#include "engine/io/color.h"
#include "engine/io/file.h"
#include "proto/convert/diagnostics.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

enum class MaskSource : uint8_t { kNone, kFile, kDetection };

// A matcher configuration. Each produces one table row per scene.
struct EvalVariant {
  std::string name;
  v1::Params params;
  MaskSource mask_source = MaskSource::kNone;
};

// Each variant is named after the terms of the plane energy that it adds to the data term.
std::vector<EvalVariant> ListAblationVariants(const v1::Params& params) {
  v1::Params no_planes = params;
  no_planes.set_plane_iterations(0);
  v1::Params both_terms = params;
  both_terms.set_plane_occlusion_relief(0);
  v1::Params boundary_term = both_terms;
  boundary_term.set_plane_normal_weight(0);
  v1::Params normal_term = both_terms;
  normal_term.set_plane_boundary_weight(0);
  v1::Params data_term = normal_term;
  data_term.set_plane_normal_weight(0);
  return {{"grid", no_planes},     {"data", data_term},  {"boundary", boundary_term},
          {"normal", normal_term}, {"both", both_terms}, {"occluded", params}};
}

std::vector<EvalVariant> ListEvalVariants(const v1::Params& params, const EvalArguments& arguments) {
  std::vector<EvalVariant> variants = {{"stereobp", params}};
  if (!arguments.use_objects && !arguments.run_ablation) return variants;
  CheckPlaneFittingEnabled(params, arguments.run_ablation ? "--ablation" : "--objects");
  if (arguments.run_ablation) variants = ListAblationVariants(params);
  if (arguments.detect_objects) variants.push_back({"auto", params, MaskSource::kDetection});
  if (!arguments.detect_objects || arguments.run_ablation) variants.push_back({"displets", params, MaskSource::kFile});
  return variants;
}

std::vector<SceneFiles> SelectScenes(const EvalArguments& arguments) {
  if (!arguments.part) return CollectScenes(arguments.dataset);
  const SceneSplit split = CollectSceneSplit(arguments.dataset);
  const bool is_test = arguments.part == SplitPart::kTest;
  const std::vector<SceneFiles>& scenes = is_test ? split.test : split.validation;
  if (scenes.empty())
    throw InvalidArgument(std::format("--part is {}, which has no scene", is_test ? "test" : "validation"));
  return scenes;
}

struct VehicleData {
  v1::Calibration calibration;
  v1::ObjectMask mask;  // All zero if the scene has no mask file.
  Image ground_truth;   // Unknown outside the mask's vehicles.
};

VehicleData LoadVehicleData(const SceneFiles& files, const Scene& scene, const EvalArguments& arguments) {
  CalibrationArguments calibration =
      files.calibration.empty() ? arguments.default_calibration : CalibrationArguments{.files = {files.calibration}};
  if (!calibration.IsSpecified()) {
    throw InvalidArgument(
        std::format("scene {} has no calibration file; pass --focal-length and --baseline", scene.name));
  }
  // A dataset's views are rectified, even if its calibration file also describes the raw cameras.
  calibration.options.already_rectified = true;

  const Image& left = scene.views.left;
  const Image mask = files.object_mask.empty()
                         ? Image(left.size(), PixelFormat::kMono8, std::string(left.size().pixel_count(), 0))
                         : ReadObjectMask(files.object_mask);
  scene.CheckImageSize(files.object_mask, mask);
  const LabelEncoding& encoding = arguments.label_encoding;
  VehicleData vehicles = {.calibration = calibration.LoadCalibration(left.size(), io::HasColor(left)).message,
                          .mask = MakeObjectMaskMessage(mask, encoding),
                          .ground_truth = scene.ground_truth};
  if (HasOnlyNonVehicleLabels(mask, encoding)) PrintMessage(scene.name + ": " + kNoVehicleWarning);
  const ObjectMask labels = ViewObjectMask(mask, encoding);
  for (int y = 0; y < mask.height(); ++y) {
    for (int x = 0; x < mask.width(); ++x) {
      if (!labels.IsVehicle(labels.ValueAt(x, y))) vehicles.ground_truth.Row<float>(y)[x] = kUnknownDisparity;
    }
  }
  return vehicles;
}

MatcherOutput MatchScene(Client& client, const EvalVariant& variant, const Scene& scene, const VehicleData& vehicles,
                         const EvalArguments& arguments, FrameErrorLog& error_log) {
  v1::Params params = arguments.estimate_range ? variant.params : ApplySceneRange(variant.params, scene);
  const auto match = [&](bool fill_holes) {
    params.set_fill_holes(fill_holes);
    v1::MatchRequest request = MakeMatchRequest(scene.views, params);
    if (variant.mask_source != MaskSource::kNone) *request.mutable_calibration() = vehicles.calibration;
    if (variant.mask_source == MaskSource::kFile) *request.mutable_objects() = vehicles.mask;
    if (variant.mask_source == MaskSource::kDetection) request.mutable_objects()->set_detect(true);
    request.set_checks(arguments.checks);
    v1::MatchResponse response = client.Match(std::move(request));
    CheckStatus(response);
    for (const std::string& line : error_log.AddResponse("", response)) PrintMessage(scene.name + ": " + line);
    return response;
  };
  const v1::MatchResponse sparse = match(false);
  const v1::MatchResponse dense = match(true);
  const v1::Diagnostic* cause = convert::FindInvalidationCause(sparse);
  if (cause == nullptr) cause = convert::FindInvalidationCause(dense);
  return {.matcher_name = variant.name,
          .sparse = GetDisparity(sparse),
          .dense = GetDisparity(dense),
          .range = GetRange(dense),
          .time_ms = static_cast<double>(dense.timing().compute_us()) / 1000,
          .invalidation_cause = cause != nullptr ? convert::GetDiagnosticName(cause->code()) : ""};
}

// The comparison favors SGBM: it combines the time of its fastest settings with the errors of its most accurate ones.
MatcherOutput MatchSceneWithSgbm(const Scene& scene, int num_disparities) {
  Sgbm fastest(scene.views.View(), num_disparities, kFastestSgbm);
  fastest.ComputeDisparity();  // Warm-up.
  const auto start = std::chrono::steady_clock::now();
  fastest.ComputeDisparity();
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  Sgbm tuned(scene.views.View(), num_disparities, GetTunedSgbmSettings(scene.kind));
  tuned.ComputeDisparity();
  const Image sparse = tuned.GetDisparity();
  return {.matcher_name = "sgbm",
          .sparse = sparse,
          .dense = FillHoles(sparse),
          .range = {.min = 0, .count = (num_disparities + 15) / 16 * 16},
          .time_ms = elapsed.count()};
}

void WriteVisualizations(const std::filesystem::path& directory, const OverwriteGuard& guard, const Scene& scene,
                         const MatcherOutput& output, DisparityRange color_range) {
  const std::string stem = scene.name + "-" + output.matcher_name;
  const std::filesystem::path disparity_path = directory / (stem + ".png");
  const std::filesystem::path errors_path = directory / (stem + "-errors.png");
  guard.CheckOutputs({{.flag = "--pictures", .path = disparity_path}, {.flag = "--pictures", .path = errors_path}});
  io::WriteFile(disparity_path, io::EncodePng(VisualizeDisparity(output.sparse, color_range).view()));
  const Image ratios = ComputeErrorRatios(output.dense, scene.ground_truth, scene.GetStandardThreshold());
  io::WriteFile(errors_path, io::EncodePng(VisualizeErrors(ratios).view()));
}

}  // namespace

int RunEval(Client& client, const v1::Params& params, const EvalArguments& arguments) {
  const std::vector<SceneFiles> scenes = SelectScenes(arguments);
  OverwriteGuard guard = arguments.overwrite_guard;
  guard.AddInputs(ListDatasetPaths(arguments.dataset, scenes));
  const std::vector<EvalVariant> variants = ListEvalVariants(params, arguments);
  const bool uses_objects = variants.back().mask_source != MaskSource::kNone;
  ScoreTable table(scenes, arguments.bad_thresholds_px, arguments.error_scale, uses_objects);
  for (const SceneFiles& files : scenes) {
    const Scene scene = LoadScene(files, arguments.dataset.scene_options);
    if (variants.back().mask_source == MaskSource::kFile && files.object_mask.empty()) {
      throw InvalidArgument(std::format(
          "scene {} has no object mask; expected objects.png, or a file in KITTI's instance directory", scene.name));
    }
    const VehicleData vehicles = uses_objects ? LoadVehicleData(files, scene, arguments) : VehicleData();
    std::vector<MatcherOutput> outputs;
    outputs.reserve(variants.size() + 1);
    FrameErrorLog error_log;
    for (const EvalVariant& variant : variants) {
      outputs.push_back(MatchScene(client, variant, scene, vehicles, arguments, error_log));
    }
    if (arguments.compare_sgbm) {
      // SGBM searches from 0, so its count is the end of the requested range.
      const int range_end = std::max(1, params.min_disparity() + params.num_disparities());
      outputs.push_back(MatchSceneWithSgbm(scene, params.has_num_disparities() ? range_end : scene.num_disparities));
    }
    for (const MatcherOutput& output : outputs) {
      table.AddRow(scene, uses_objects ? &vehicles.ground_truth : nullptr, output);
      if (!arguments.visualization_directory.empty()) {
        const auto fitted_range = arguments.estimate_range ? FitColorRange(scene.ground_truth) : std::nullopt;
        WriteVisualizations(arguments.visualization_directory, guard, scene, output,
                            fitted_range.value_or(output.range));
      }
    }
  }
  table.PrintMeans();
  return 0;
}

}  // namespace stereobp::cli
