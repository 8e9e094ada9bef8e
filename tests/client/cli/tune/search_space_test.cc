#include "client/cli/tune/search_space.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace stereobp::cli::tune {
namespace {

TEST(SearchSpace, AxesReachBothBoundsAndRoundTripEveryPreset) {
  for (const SearchSpace::Axis& axis : SearchSpace({}).ListAxes()) {
    EXPECT_THAT(std::string(axis.name), testing::Not(testing::AnyOf("min_disparity", "iterations", "band_labels")));
    for (const Preset& preset : Presets()) {
      Params params = preset.params;
      for (const double position : {axis.min_position - 1, axis.max_position + 1}) {
        axis.SetPosition(position, params);
        EXPECT_NEAR(axis.GetPosition(params), std::clamp(position, axis.min_position, axis.max_position), 1e-3)
            << axis.name;
      }
      axis.SetPosition(axis.GetPosition(preset.params), params);
      EXPECT_EQ(params, preset.params) << axis.name;
    }
  }
}

TEST(SearchSpace, ContainsExactlyTheTunableParametersThatAreNotFixed) {
  const SearchSpace space({"step-penalty"});
  std::vector<std::string_view> searched = space.ListCategoricalParams();
  for (const SearchSpace::Axis& axis : space.ListAxes()) searched.push_back(axis.name);
  const Params params;
  ForEachParam(params, [&](std::string_view name, const auto& /*value*/, const ParamAttributes& attributes) {
    EXPECT_EQ(std::ranges::contains(searched, name), attributes.tunable && name != "step_penalty") << name;
  });
}

}  // namespace
}  // namespace stereobp::cli::tune
