// Validation of parameter combinations and preset names.
#include "stereobp/params.h"

#include <gmock/gmock.h>

#include "stereobp/errors.h"

namespace stereobp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Params, RejectsValuesThatTheScheduleDoesNotSupport) {
  const auto expect_rejection = [](const Params& params, const char* message) {
    EXPECT_THAT([&] { Validate(params); }, ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  };
  expect_rejection({.iterations = 3}, "params.iterations is 3, but must be 1 when params.schedule is banded");
  expect_rejection({.data_cost = DataCost::kPotential},
                   "must be census-gradient or learned when params.schedule is banded");
  expect_rejection({.schedule = Schedule::kCheckerboard, .inference = Inference::kTrws},
                   "must be sweeps when params.inference is trws");
}

TEST(Params, UnknownPresetErrorListsPresets) {
  EXPECT_THAT([] { PresetParams("quick"); }, ThrowsMessage<InvalidArgument>(HasSubstr("one of: balanced fast")));
}

}  // namespace
}  // namespace stereobp
