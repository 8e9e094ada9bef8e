// `stereobp demo`: streams a scene for one second, prints the speed and accuracy, and writes a visualization.
#include <algorithm>
#include <cmath>
#include <print>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/workload.h"
#include "client/cli/eval/metrics.h"
#include "client/cli/messages.h"
#include "client/cli/output/color_range_selector.h"
#include "client/cli/output/console.h"

namespace stereobp::cli {

int RunDemo(Client& client, const v1::Params& params, const DemoArguments& arguments) {
  const OutputFiles outputs = {.visualization = arguments.visualization_path};
  OverwriteGuard guard = arguments.overwrite_guard;
  guard.AddInputs(arguments.pair_paths);
  guard.CheckOutputs(outputs.ListPaths());
  const Workload workload =
      MakeWorkload(arguments.pair_paths, {.width = 1242, .height = 375}, /*synthetic_frame_count=*/16, params);
  const v1::MatchResponse first_response = MatchWarmUpFrame(client, workload);
  const LoadReport report = GenerateLoad(client, workload.requests, {.duration_s = 1});
  std::println("Speed:    {}", report.statistics.FormatSummary(report.elapsed));

  const Image disparity = GetDisparity(first_response);
  if (const std::optional<Image>& ground_truth = workload.first_ground_truth) {
    std::println(
        "Accuracy: {:.1f}% of the non-occluded pixels matched; {:.2f}% of those have an error over 1 px; mean error "
        "{:.2f} px",
        ComputeDensityPercent(disparity, *ground_truth),
        ComputeSparseBadPercent(disparity, *ground_truth, {.pixels = 1}), ComputeMeanError(disparity, *ground_truth));
  } else {
    const auto known_count =
        std::ranges::count_if(GetFloats(disparity), [](float value) { return !std::isnan(value); });
    std::println("Accuracy: no ground truth; {:.1f}% of the pixels matched",
                 100.0 * static_cast<double>(known_count) / static_cast<double>(disparity.size().pixel_count()));
  }
  outputs.WriteResponse(first_response, ColorRangeSelector(params).SelectRange(first_response));
  std::println("Output:   {}", EscapeControlCharacters(arguments.visualization_path.string()));
  return WasInvalidated(first_response) ? 1 : 0;
}

}  // namespace stereobp::cli
