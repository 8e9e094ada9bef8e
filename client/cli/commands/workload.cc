#include "client/cli/commands/workload.h"

#include <algorithm>
#include <print>

#include "client/cli/files/float_image.h"
#include "client/cli/messages.h"
#include "client/cli/output/console.h"
#include "client/cli/output/frame_error_log.h"
#include "stereobp/synthetic.h"

namespace stereobp::cli {
namespace {

Workload RenderWorkload(ImageSize size, int frame_count, v1::Params params) {
  // The default range, for both the scene and the search, is a tenth of the width, rounded up to a multiple of 16.
  if (!params.has_num_disparities()) {
    params.set_num_disparities(std::min((size.width + 159) / 160 * 16, kMaxDisparities));
  }
  Workload workload = {.name = "a synthetic scene", .requests = {}};
  for (int frame_index = 0; frame_index < frame_count; ++frame_index) {
    SyntheticScene scene = RenderSyntheticScene({.width = size.width,
                                                 .height = size.height,
                                                 .range = {params.min_disparity(), params.num_disparities()},
                                                 .frame = frame_index,
                                                 .noise_stddev = 2});
    workload.requests.push_back(
        MakeMatchRequest({.left = Image(scene.Pair().left), .right = Image(scene.Pair().right)}, params));
    if (frame_index > 0) continue;
    std::ranges::transform(
        scene.disparity, scene.visible, scene.disparity.begin(),
        [](float disparity, uint8_t visible) { return visible != 0 ? disparity : kUnknownDisparity; });
    workload.first_ground_truth = MakeFloatImage(size, scene.disparity);
  }
  return workload;
}

}  // namespace

Workload MakeWorkload(const std::vector<std::filesystem::path>& pair_paths, ImageSize synthetic_size,
                      int synthetic_frame_count, const v1::Params& params) {
  if (pair_paths.empty()) return RenderWorkload(synthetic_size, synthetic_frame_count, params);
  return {.name = EscapeControlCharacters(pair_paths.at(0).string()),
          .requests = {MakeMatchRequest(io::ReadImagePair(pair_paths.at(0), pair_paths.at(1)), params)}};
}

v1::MatchResponse MatchWarmUpFrame(Client& client, const Workload& workload) {
  v1::MatchRequest request = workload.requests.front();
  request.mutable_params()->set_temporal(false);  // A unary call has no stream history.
  v1::MatchResponse response = client.Match(std::move(request));
  CheckStatus(response);
  std::ranges::for_each(FrameErrorLog().AddResponse("", response), PrintMessage);
  std::println("Streaming {}: {}x{}, {} disparities", workload.name, response.disparity().width(),
               response.disparity().height(), response.range().num_disparities());
  return response;
}

}  // namespace stereobp::cli
