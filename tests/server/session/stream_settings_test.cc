#include "server/session/stream_settings.h"

#include <gmock/gmock.h>

#include "proto/convert/status.h"
#include "stereobp/errors.h"

namespace stereobp::server {
namespace {

class StreamSettingsTest : public testing::Test {
 protected:
  static v1::MatchRequest MakeRequest(int disparity_count, int mode = v1::STREAM_MODE_LOSSLESS,
                                      int priority = v1::PRIORITY_NORMAL) {
    v1::MatchRequest request;
    request.mutable_params()->set_num_disparities(disparity_count);
    request.mutable_stream_options()->set_mode(static_cast<v1::StreamMode>(mode));
    request.mutable_stream_options()->set_priority(static_cast<v1::Priority>(priority));
    return request;
  }

  // Returns the request as ApplyRequest has modified it.
  v1::MatchRequest ApplyRequest(v1::MatchRequest request) {
    settings_.ApplyRequest(request);
    return request;
  }

  const Limits limits_{.max_disparities = 100};
  const convert::CustomPresets custom_presets_{{"custom", Params{.num_disparities = 40}}};
  StreamSettings settings_{limits_, custom_presets_};
};

TEST_F(StreamSettingsTest, DefaultsAreLosslessWithNormalPriority) {
  EXPECT_FALSE(ApplyRequest({}).has_calibration());
  EXPECT_FALSE(settings_.is_live());
  EXPECT_EQ(settings_.GetSchedulingWeight(), 1);
  EXPECT_EQ(settings_.params().num_disparities, Params().num_disparities);
}

TEST_F(StreamSettingsTest, SettingsPersistUntilReplaced) {
  ApplyRequest(MakeRequest(24, v1::STREAM_MODE_LIVE, v1::PRIORITY_HIGH));
  ApplyRequest({});
  EXPECT_EQ(settings_.params().num_disparities, 24);
  EXPECT_TRUE(settings_.is_live());
  EXPECT_EQ(settings_.GetSchedulingWeight(), 4);

  ApplyRequest(MakeRequest(32, v1::STREAM_MODE_LOSSLESS, v1::PRIORITY_LOW));
  EXPECT_EQ(settings_.params().num_disparities, 32);
  EXPECT_FALSE(settings_.is_live());
  EXPECT_EQ(settings_.GetSchedulingWeight(), 0.25);
}

TEST_F(StreamSettingsTest, ResolvesCustomPreset) {
  v1::MatchRequest request;
  request.mutable_params()->set_preset("custom");
  ApplyRequest(request);
  EXPECT_EQ(settings_.params().num_disparities, 40);
}

TEST_F(StreamSettingsTest, InvalidParamsRejectLaterRequestsButStoreOptions) {
  ApplyRequest(MakeRequest(24));
  EXPECT_THROW(ApplyRequest(MakeRequest(101)), convert::LimitExceeded);
  EXPECT_THROW(ApplyRequest(MakeRequest(0, v1::STREAM_MODE_LIVE)), InvalidArgument);
  EXPECT_THAT([&] { ApplyRequest({}); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("rejected: params.num_disparities is 0")));
  EXPECT_TRUE(settings_.is_live());
}

TEST_F(StreamSettingsTest, InvalidOptionsKeepPreviousOptionsButStoreParams) {
  ApplyRequest(MakeRequest(24, v1::STREAM_MODE_LIVE));
  EXPECT_THAT([&] { ApplyRequest(MakeRequest(32, v1::STREAM_MODE_LOSSLESS, 9)); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("stream_options.priority is 9")));
  EXPECT_EQ(settings_.params().num_disparities, 32);
  EXPECT_TRUE(settings_.is_live());
}

TEST_F(StreamSettingsTest, CalibrationOfRejectedRequestIsCopiedIntoLaterRequests) {
  v1::MatchRequest request = MakeRequest(0);
  request.mutable_calibration()->mutable_rectified()->set_baseline_m(0.5);
  EXPECT_THROW(ApplyRequest(request), InvalidArgument);
  EXPECT_EQ(ApplyRequest(MakeRequest(24)).calibration().rectified().baseline_m(), 0.5);

  v1::MatchRequest clearing_request;
  clearing_request.mutable_calibration();
  ApplyRequest(clearing_request);
  EXPECT_FALSE(ApplyRequest({}).calibration().has_rectified());
}

}  // namespace
}  // namespace stereobp::server
