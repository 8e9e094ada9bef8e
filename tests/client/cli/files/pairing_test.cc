#include "client/cli/files/pairing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

using Stems = std::vector<std::string>;

// Returns one character per left file: the index of its right file, or "-".
std::string PairStems(const Stems& left_stems, const Stems& right_stems, const PairingOptions& options = {}) {
  const auto make_sequence = [](const std::filesystem::path& directory, const Stems& stems) {
    FileSequence sequence = {.input = directory, .files = {}};
    for (const std::string& stem : stems) sequence.files.push_back(directory / (stem + ".png"));
    return sequence;
  };
  const Pairing pairing =
      PairFiles(make_sequence("v1.5/cam0", left_stems), make_sequence("v1.5/cam1", right_stems), options);
  std::string indices;
  for (const std::optional<size_t> index : pairing.second_indices) indices += index ? std::to_string(*index) : "-";
  return indices;
}

TEST(Pairing, PairsEqualNumbers) {
  EXPECT_EQ(PairStems({"0", "1", "3", "4"}, {"00000", "00001", "00002", "00003"}), "013-");
  EXPECT_EQ(PairStems({"8", "9", "10"}, {"08", "09", "10"}), "012");
  EXPECT_EQ(PairStems({"Left (1)", "Left (2)", "Left (3)"}, {"R_002_raw", "R_003_raw"}), "-01");
  EXPECT_EQ(PairStems({"cam0_0001", "cam0_0002"}, {"cam1_0002", "cam1_0003"}), "-0");
  EXPECT_EQ(PairStems({"cam0.0001", "cam0.0002"}, {"cam1.0002", "cam1.0003"}), "-0");
  EXPECT_EQ(PairStems({"000000_10", "000000_11", "000001_10"}, {"000000_10", "000001_10"}), "0-1");
  EXPECT_EQ(PairStems({"ulm_000001_000019_leftImg8bit", "ulm_000002_000019_leftImg8bit"},
                      {"ulm_000002_000019_gtFine_instanceIds", "ulm_000003_000019_gtFine_instanceIds"}),
            "-0");
  EXPECT_EQ(PairStems({"bike_left", "desk_left"}, {"desk_right", "lamp_right"}), "-0");
  EXPECT_EQ(PairStems({"left_7"}, {"right_6", "right_7"}), "1");
  EXPECT_EQ(PairStems({"left_1", "left_2", "preview"}, {"right_2", "right_3"}), "-0-");
  EXPECT_EQ(PairStems({"t_1,05", "t_1,1"}, {"t_1,1", "t_1,5"}), "-0");
  EXPECT_EQ(PairStems({"01", "1"}, {"01", "1"}), "01");
  EXPECT_EQ(PairStems({"01", "1", "2"}, {"1", "2"}), "--1");
}

TEST(Pairing, PairsNearestTimestampsOfSequencesThatAreOneFrameApart) {
  const std::pair<Stems, Stems> sequences[] = {
      {{"1403636579763555584", "1403636579813555456", "1403636579863555584"},
       {"1403636579813755456", "1403636579863355584", "1403636579913555456"}},
      {{"1305031102.943", "1305031102.976", "1305031103.009"}, {"1305031102.977", "1305031103.01", "1305031103.043"}},
      {{"1305031102_943000000", "1305031102_976000000", "1305031103_001000000"},
       {"1305031102_977000000", "1305031102_999000000", "1305031103_040000000"}},
      {{"l_0.95", "l_1", "l_1.05"}, {"r_1.001", "r_1.050", "r_1.1"}},
      {{"0_1612345678901.25", "1_1612345678934.5", "2_1612345678967.75"},
       {"0_1612345678935.5", "1_1612345678967.5", "2_1612345679001"}},
      {{"IMG_20240131_235959_900", "IMG_20240131_235959_950", "IMG_20240131_235959_999"},
       {"2024-01-31 23.59.59.951", "2024-02-01T00:00:00.001", "2024-02-01_00-00-00.05"}},
      {{"1700000000100", "1700000000200", "1700000000300"}, {"1700000000200", "1700000000301", "preview"}},
  };
  for (const auto& [left, right] : sequences) EXPECT_EQ(PairStems(left, right), "-01") << left[0];
}

TEST(Pairing, RejectsSequencesWithoutCorrespondingNames) {
  const std::pair<Stems, Stems> sequences[] = {
      {{"IMG_1001", "IMG_1002"}, {"DSC_2045", "DSC_2046"}},
      {{"0", "10", "20"}, {"1", "11", "21"}},
      {{"3"}, {"4"}},
      {{"10.1", "10.2"}, {"11.1", "11.2"}},
      {{"1.00", "1.10"}, {"1.04", "1.14"}},
      {{"1700000000.000", "1700000001.000"}, {"1700000000.033", "1700000001.033"}},
  };
  for (const auto& [left, right] : sequences) {
    EXPECT_THAT([&] { PairStems(left, right); }, testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(left[0])));
    EXPECT_EQ(PairStems(left, right, {.rule = PairingRule::kOrder}), std::string("012").substr(0, left.size()));
  }
}

TEST(Pairing, OptionsSelectTheRuleAndTolerance) {
  EXPECT_EQ(PairStems({"100", "133", "166"}, {"134", "165"}, {.rule = PairingRule::kTimestamp}), "-01");
  EXPECT_EQ(PairStems({"1.0", "1.1"}, {"1.14"}, {.timestamp_tolerance = 1}), "-0");
  EXPECT_EQ(PairStems({"10.1", "10.2"}, {"11.1", "11.2"}, {.rule = PairingRule::kNumber}), "01");
  EXPECT_THROW(PairStems({"a", "b"}, {"c", "d"}, {.rule = PairingRule::kTimestamp}), InvalidArgument);
  EXPECT_THROW(PairStems({"1", "2"}, {"1"}, {.rule = PairingRule::kOrder}), InvalidArgument);
}

}  // namespace
}  // namespace stereobp::cli
