#include "tests/support/pipeline_frames.h"

namespace stereobp::test {
namespace {

TEST(FrameCost, WorkGrowsWithIterationsAndWithPenaltyPasses) {
  const cv::Mat1b view(cv::Size(96, 40), 0);
  const auto get_work_per_label = [&](Params params) {
    params.num_disparities = 16;
    return EstimateFrameCost(MakeFrame(view, view, 0), params, *MakeCpuMatcher(1)).work / (view.total() * 16);
  };
  EXPECT_EQ(get_work_per_label(PresetParams("classic")), 5);
  EXPECT_EQ(get_work_per_label(PresetParams("night")), 7 * 3);
}

}  // namespace
}  // namespace stereobp::test
