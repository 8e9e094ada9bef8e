// Tests when a StreamHistory is used and when it is invalidated.
#include "stereobp/history.h"

#include <gmock/gmock.h>

#include "stereobp/errors.h"
#include "tests/support/synthetic_video.h"

namespace stereobp::test {
namespace {

class StreamHistoryTest : public testing::Test {
 protected:
  // Returns the concatenated bytes of the disparity, confidence, depth and grayscale outputs, and sets history_kept_.
  // A null `history` disables params.temporal, and a null `matcher` selects matcher_.
  std::vector<uint8_t> MatchFrame(const SyntheticScene& scene, StreamHistory* history, Matcher* matcher = nullptr) {
    const size_t pixel_count = scene.left.size();
    std::vector<uint8_t> bytes(13 * pixel_count);
    // `offset` is the sum of the pixel sizes of the preceding outputs.
    const auto make_view = [&](size_t offset, PixelFormat format) {
      return MutableImageView{&bytes[offset * pixel_count], scene.width, scene.height, 0, format};
    };
    using enum PixelFormat;
    const MatchOutputs outputs{.disparity = make_view(0, kFloat32),
                               .confidence = make_view(4, kMono8),
                               .depth_m = make_view(5, kFloat32),
                               .depth_mm = make_view(9, kMono16),
                               .depth_scale = {50, 1},
                               .greys = std::array{make_view(11, kMono8), make_view(12, kMono8)}};
    Params params = params_;
    params.temporal &= history != nullptr;
    if (matcher == nullptr) matcher = matcher_.get();
    history_kept_ = matcher->Match(scene.Pair(), params, outputs, {.history = history}).history_kept;
    return bytes;
  }

  // Matches `scene` as the next frame of history_, and returns whether the result equals that without a history.
  bool MatchesStatelessResult(const SyntheticScene& scene) {
    const std::vector<uint8_t> stateless = MatchFrame(scene, nullptr);
    return MatchFrame(scene, &history_) == stateless;
  }

  const std::vector<SyntheticScene> video_ =
      RenderVideo({.scene = {.width = 240, .height = 160, .range = {0, 40}, .noise_stddev = 4}, .frame_count = 3});
  const std::unique_ptr<Matcher> matcher_ = MakeCpuMatcher(1);
  Params params_{.temporal = true};
  StreamHistory history_;
  double history_kept_ = 0;
};

TEST_F(StreamHistoryTest, IsInvalidatedByResetSizeChangeAndParameterChange) {
  EXPECT_TRUE(MatchesStatelessResult(video_[0]));
  EXPECT_EQ(history_kept_, 0);
  EXPECT_FALSE(MatchesStatelessResult(video_[1]));
  EXPECT_GT(history_kept_, 0.95);
  history_.Reset();
  EXPECT_TRUE(MatchesStatelessResult(video_[2]));
  params_.fill_holes = true;
  EXPECT_TRUE(MatchesStatelessResult(video_[0]));
  for (const int width : {1, 5, 67}) {
    const SyntheticScene scene = RenderSyntheticScene({.width = width, .height = width + 1, .range = {0, 4}});
    EXPECT_TRUE(MatchesStatelessResult(scene));
    MatchFrame(scene, &history_);
    EXPECT_EQ(history_kept_, 1);
  }
  EXPECT_TRUE(MatchesStatelessResult(video_[1]));
  params_.temporal = false;
  EXPECT_TRUE(MatchesStatelessResult(video_[2]));
  params_.temporal = true;
  EXPECT_TRUE(MatchesStatelessResult(video_[0]));
}

TEST_F(StreamHistoryTest, IsInvalidatedWhenEitherViewChanges) {
  for (const auto view : {&SyntheticScene::left, &SyntheticScene::right}) {
    history_.Reset();
    MatchFrame(video_[0], &history_);
    SyntheticScene shifted = video_[1];
    std::ranges::rotate(shifted.*view, (shifted.*view).begin() + 3);
    MatchFrame(shifted, &history_);
    EXPECT_LT(history_kept_, 0.01);
  }
}

TEST_F(StreamHistoryTest, ResultIsIndependentOfMatcherInstance) {
  StreamHistory shared_history;
  for (const SyntheticScene& scene : video_) {
    EXPECT_TRUE(MatchFrame(scene, &shared_history, MakeCpuMatcher(3, 128).get()) == MatchFrame(scene, &history_));
  }
}

TEST_F(StreamHistoryTest, TemporalMatchWithoutHistoryIsRejected) {
  const SyntheticScene& scene = video_[0];
  Image disparity({scene.width, scene.height}, PixelFormat::kFloat32);
  EXPECT_THAT([&] { matcher_->Match(scene.Pair(), params_, {disparity.mutable_view()}); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("params.temporal")));
}

}  // namespace
}  // namespace stereobp::test
