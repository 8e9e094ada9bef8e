// A calibration, depth and diagnostics, end to end through a client's stream and a server process.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <span>
#include <vector>

#include "proto/convert/calibration.h"
#include "proto/convert/diagnostics.h"
#include "stereobp/client.h"
#include "stereobp/synthetic.h"
#include "tests/client/cpp/misaligned_pair.h"
#include "tests/support/server_process.h"

namespace stereobp::test {
namespace {

TEST(CalibratedStream, KeepsItsCalibrationAcrossAServerRestartAndCountsFaults) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 320, .height = 200, .range = {0, 48}, .noise_stddev = 1});
  const StereoPair pair = scene.Pair();
  std::optional<ServerProcess> server(std::in_place);
  const std::string address = server->address();
  const std::unique_ptr<Stream> stream = Connect({.address = address})->OpenStream({});
  const auto request_depth = [&](v1::MatchRequest request) {
    request.mutable_outputs()->set_depth_m(true);
    stream->Send(std::move(request));
    return stream->Receive().value().response;
  };

  v1::MatchRequest calibrated = MakeRequest(pair);
  calibrated.mutable_params()->set_num_disparities(48);
  *calibrated.mutable_calibration() =
      convert::ToMessage(Calibration{.rectified = RectifiedRig{.focal_px = 300, .baseline_m = 0.1}});
  const std::string expected_depth = request_depth(calibrated).depth_m().data();
  EXPECT_FALSE(expected_depth.empty());
  server.reset();
  server.emplace(std::vector<std::string>{"--listen", address});
  EXPECT_TRUE(request_depth(MakeRequest(pair)).depth_m().data() == expected_depth);

  const v1::MatchResponse swapped = request_depth(MakeRequest({pair.right, pair.left}));
  const ImageView depth = View(swapped.depth_m());
  EXPECT_TRUE(std::ranges::all_of(std::span(GetRow<float>(depth, 0), depth.size().pixel_count()),
                                  [](float value) { return std::isnan(value); }));

  calibrated.mutable_calibration()->set_width_px(640);
  EXPECT_THAT(request_depth(calibrated).diagnostics(),
              testing::ElementsAre(testing::Property(&v1::Diagnostic::code, v1::DIAGNOSTIC_CODE_CALIBRATION_SIZE)));
  for (const auto& [code, count] : {std::pair{"swapped_views", 1}, {"calibration_size", 1}, {"blank_view", 0}}) {
    EXPECT_EQ(server->GetMetric(std::format("stereobp_diagnostics_total{{code=\"{}\"}}", code)), count);
  }
  for (const char* outcome : {"ok", "invalidated", "invalid"}) {
    EXPECT_EQ(server->GetMetric(std::format("stereobp_frames_total{{outcome=\"{}\"}}", outcome)), 1) << outcome;
  }
}

// Sends all frames before it receives any, so that a server's workers start from outdated tracker states.
void ExpectEachFrameHasItsOwnDrift(Client& client) {
  const std::vector<int> row_offsets_px = {0, 5, 5, 5, 5, 0, 0, 9, 9, 3, 9, 0};
  const std::unique_ptr<Stream> stream = client.OpenStream({.window = 16});
  for (const int row_offset_px : row_offsets_px) stream->Send(MakeRequest(MakeMisalignedPair(row_offset_px).View()));
  const std::string aligned_disparity = client.Match(MakeRequest(MakeMisalignedPair(0).View())).disparity().data();
  for (const int row_offset_px : row_offsets_px) {
    const v1::MatchResponse response = stream->Receive().value().response;
    EXPECT_EQ(convert::FindInvalidationCause(response), nullptr);
    EXPECT_NEAR(response.drift().row_offset_px(), row_offset_px, 0.2);
    EXPECT_EQ(response.drift().corrected(), row_offset_px > 0);
    EXPECT_EQ(response.disparity().data() == aligned_disparity, row_offset_px == 0);
  }
}

TEST(CalibratedStream, FollowsAChangingDriftOnConcurrentWorkers) {
  const ServerProcess server({"--workers", "4"});
  ExpectEachFrameHasItsOwnDrift(*Connect({.address = server.address()}));
}

TEST(CalibratedStream, FollowsAChangingDriftInProcess) { ExpectEachFrameHasItsOwnDrift(*MakeInProcessClient()); }

}  // namespace
}  // namespace stereobp::test
