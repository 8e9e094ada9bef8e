// The command's drift flags, end to end.
#include <google/protobuf/util/json_util.h>

#include "stereobp/v1/stereo.pb.h"
#include "tests/client/cli/command_fixture.h"
#include "tests/client/cpp/misaligned_pair.h"

namespace stereobp::cli {
namespace {

using testing::HasSubstr;

class DriftCommandTest : public CommandTest {
 protected:
  static constexpr int kRowOffsetPx = 6;

  DriftCommandTest() {
    const io::ImagePair pair = test::MakeMisalignedPair(kRowOffsetPx);
    for (const std::string name : {"1.png", "2.png"}) {
      WriteFile("l/" + name, io::EncodePng(pair.left.view()));
      WriteFile("r/" + name, io::EncodePng(pair.right.view()));
    }
  }

  v1::Drift ReadDrift(const std::string& path) const {
    v1::Drift drift;
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(ReadFile(path), &drift).ok()) << ReadFile(path);
    return drift;
  }

  const std::string match_ = "match l/1.png r/1.png ";
  const std::string rig_flags_ = " --focal-length 500 --baseline 0.1m";
};

TEST_F(DriftCommandTest, TheCorrectedCalibrationNeedsNoFurtherCorrection) {
  for (const std::string& command : {match_, std::string("stream l r ")}) {
    std::filesystem::remove(directory_ / "rig.json");
    EXPECT_THAT(RunCommand(command + "--corrected-calibration rig.json" + rig_flags_),
                HasSubstr("[recalibration_needed]"));
    RunCommand(match_ + "--calibration rig.json --depth z.pfm --drift drift.json --corrected-calibration same.json");
    EXPECT_NEAR(ReadDrift("drift.json").row_offset_px(), 0, 0.2);
    EXPECT_THAT(ReadFile("drift.json"), HasSubstr("\"corrected\": false"));
    EXPECT_THAT(RunCommand("calibration same.json"), HasSubstr("baseline 0.1 m"));
  }
}

TEST_F(DriftCommandTest, WritesTheEstimateOfEachFrame) {
  RunCommand("stream l r --drift drift");
  for (const char* path : {"drift/1.json", "drift/2.json"}) {
    EXPECT_NEAR(ReadDrift(path).row_offset_px(), kRowOffsetPx, 0.2);
  }
  RunCommand(match_ + "--drift drift.json --checks off");
  EXPECT_EQ(ReadFile("drift.json"), "null\n");
}

TEST_F(DriftCommandTest, CorrectionCanBeDisabledOrForced) {
  EXPECT_THAT(RunCommand(match_ + "-o d.pfm --no-correct-drift", 1), HasSubstr("[rows_misaligned]"));
  RunCommand(match_ + "--drift drift.json --auto-rectify --checks off");
  EXPECT_TRUE(ReadDrift("drift.json").corrected());
}

TEST_F(DriftCommandTest, WritesNoCalibrationWithoutAValidEstimate) {
  const std::string output_flag = " --corrected-calibration rig.json";
  EXPECT_THAT(RunCommand("match l/1.png l/1.png" + output_flag + rig_flags_, 1), HasSubstr("was not written"));
  EXPECT_THAT(RunCommand(match_ + output_flag, 2), HasSubstr("requires --calibration"));
  EXPECT_THAT(RunCommand(match_ + "--checks off" + output_flag + rig_flags_, 2), HasSubstr("excludes"));
  EXPECT_THAT(RunCommand(match_ + "-o d.pfm --auto-rectify" + rig_flags_, 2), HasSubstr("excludes"));
  EXPECT_FALSE(std::filesystem::exists(directory_ / "rig.json"));
}

}  // namespace
}  // namespace stereobp::cli
