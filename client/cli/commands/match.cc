// `stereobp match`: matches one stereo pair and writes the selected outputs.
#include <algorithm>
#include <print>

#include "client/cli/commands/commands.h"
#include "client/cli/input/image_source.h"
#include "client/cli/messages.h"
#include "client/cli/output/color_range_selector.h"
#include "client/cli/output/console.h"
#include "client/cli/output/corrected_calibration_file.h"
#include "client/cli/output/frame_error_log.h"
#include "client/cli/output/iteration_csv.h"

namespace stereobp::cli {

int RunMatch(Client& client, const v1::Params& params, const MatchArguments& arguments) {
  const InputArguments& input = arguments.input;
  const OutputFiles& outputs = arguments.outputs;
  OverwriteGuard guard = arguments.overwrite_guard;
  guard.AddInputs(input.ListPaths());
  guard.CheckOutputs(outputs.ListPaths());
  RequestBuilder builder(params, input, outputs.RequiresMetricScale());
  v1::MatchRequest request = builder.BuildRequest(ReadViews(input.views));
  if (!input.object_mask.empty()) {
    const Image mask = ReadObjectMask(input.object_mask);
    if (HasOnlyNonVehicleLabels(mask, input.label_encoding)) PrintMessage(kNoVehicleWarning);
    *request.mutable_objects() = MakeObjectMaskMessage(mask, input.label_encoding);
  }
  outputs.SelectOutputs(request);

  const v1::MatchResponse response = client.Match(std::move(request));
  std::ranges::for_each(FrameErrorLog().AddResponse("", response), PrintMessage);
  if (!IsOk(response)) return 1;
  outputs.WriteResponse(
      response, outputs.visualization.empty() ? DisparityRange() : ColorRangeSelector(params).SelectRange(response));
  CorrectedCalibrationFile calibration_file(outputs.corrected_calibration);
  calibration_file.AddResponse(response);
  calibration_file.Write(builder.calibration());
  // Standard output gets either CSV or JSON, never both, so that it can be redirected to a file.
  const bool has_iterations = !response.iterations().empty();
  if (has_iterations) std::print("{}\n{}", kIterationCsvHeader, FormatIterationCsv(response));
  if (response.has_tuned_params()) {
    std::println(has_iterations ? stderr : stdout, "{}", FormatJson(response.tuned_params()));
  }
  return WasInvalidated(response) ? 1 : 0;
}

}  // namespace stereobp::cli
