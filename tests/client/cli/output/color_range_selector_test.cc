#include "client/cli/output/color_range_selector.h"

#include <gmock/gmock.h>

#include "proto/convert/images.h"
#include "tests/client/cli/float_rows.h"

namespace stereobp::cli {
namespace {

using testing::FieldsAre;

v1::MatchResponse MakeDisparityResponse(float first_px, float second_px) {
  v1::MatchResponse response;
  *response.mutable_disparity() = convert::ToMessage(MakeFloatRow({first_px, second_px}));
  response.mutable_range()->set_num_disparities(500);
  return response;
}

TEST(ColorRangeSelector, GrowsWithTheDisparitiesOfASequence) {
  ColorRangeSelector selector({});
  EXPECT_THAT(selector.SelectRange(MakeDisparityResponse(kUnknownDisparity, kUnknownDisparity)), FieldsAre(0, 500));
  EXPECT_THAT(selector.SelectRange(MakeDisparityResponse(8, 20)), FieldsAre(8, 13));
  EXPECT_THAT(selector.SelectRange(MakeDisparityResponse(12, 40)), FieldsAre(8, 33));
  EXPECT_THAT(selector.SelectRange(MakeDisparityResponse(12, 16)), FieldsAre(8, 33));
}

TEST(ColorRangeSelector, KeepsAnExplicitSearchRange) {
  v1::Params params;
  params.set_num_disparities(500);
  EXPECT_THAT(ColorRangeSelector(params).SelectRange(MakeDisparityResponse(8, 20)), FieldsAre(0, 500));
}

}  // namespace
}  // namespace stereobp::cli
