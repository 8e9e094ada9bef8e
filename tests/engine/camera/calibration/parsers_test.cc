// Tests the tolerance of the parsers to formatting, and their resource limits.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>
#include <random>

#include "tests/engine/camera/calibration/files_fuzzer.h"
#include "tests/engine/camera/calibration/sample_files.h"

namespace stereobp::test {
namespace {

using testing::HasSubstr;

TEST(CalibrationParsers, IgnoreFileOrderLineEndingsCommentsAndWhitespace) {
  for (auto [files, options] : LoadAllSampleSets()) {
    const Calibration expected = ParseFiles(files, options);
    std::ranges::reverse(files);
    const bool is_xml = files[0].name.ends_with(".xml");
    const std::string comment = is_xml ? "<!-- P3: 1 -->" : "# cam0=[1] P3: 1";
    for (const std::string& line_ending : std::vector<std::string>{"\r\n", "\r", " \t\n\n", "  " + comment + "\n"}) {
      FileList reformatted_files;
      for (const CalibrationFile& file : files) {
        CalibrationFile reformatted = ReplaceAll(ReplaceAll(file, "\n", line_ending), ", ", " ,\t");
        if (!is_xml) reformatted = ReplaceAll(reformatted, "=", " = ");
        reformatted.text.insert(0, is_xml ? "\xEF\xBB\xBF" : "\xEF\xBB\xBF%YAML:1.0\nMy stereo rig\n");
        reformatted_files.push_back(reformatted);
      }
      EXPECT_EQ(ParseFiles(reformatted_files, options), expected) << reformatted_files[0].text;
    }
  }
}

TEST(CalibrationParsers, ExpandYamlAliasesWithinALimit) {
  const CalibrationFile chain = ReplaceAll(LoadSample("camchain.yaml"), "[640, 480]\ncam1", "&size [640, 480]\ncam1");
  ExpectRawRig({ReplaceAll(chain, ": [640, 480]", ": *size")});
  // Each level has nine aliases of the previous level, so the expanded size is exponential.
  std::string nested_aliases = "a0: &a0 [1, 1]\n";
  for (int level = 1; level < 14; ++level) {
    nested_aliases += std::format("a{0}: &a{0} [", level);
    for (int i = 0; i < 9; ++i) nested_aliases += std::format("*a{},", level - 1);
    nested_aliases += "]\n";
  }
  EXPECT_THAT(GetParseError({{"f", nested_aliases}}), HasSubstr("expansion limit"));
  EXPECT_THAT(GetParseError({{"f", "a: &a [*a]"}}), HasSubstr("nesting depth exceeds 16"));
}

TEST(CalibrationParsers, LimitDepthAndSize) {
  EXPECT_THAT(GetParseError({{"f", "a: " + std::string(5000, '[') + std::string(5000, ']')}}),
              HasSubstr("nesting depth exceeds 16"));
  EXPECT_THAT(GetParseError({{"f", std::string(100'000, '{')}}), HasSubstr("brackets"));
  EXPECT_THAT(GetParseError({{"f", "<a " + std::string(100'000, '=')}}), HasSubstr("attributes"));
  EXPECT_THAT(GetParseError({{"f", "{a: 1},"}}), HasSubstr("as YAML"));
  EXPECT_THAT(GetParseError({ReplaceAll({"f", std::string(5000, '*')}, "*", "<a>")}), HasSubstr("DEPTH"));
  EXPECT_THAT(GetParseError({{"f", std::string(kMaxCalibrationFileBytes + 1, ' ')}}), HasSubstr("limit"));
}

TEST(CalibrationParsers, AcceptMutatedFilesOrThrowInvalidArgument) {
  std::mt19937 random(1);
  int accepted_count = 0;
  for (const auto& [files, options] : LoadAllSampleSets()) {
    const std::string original = files[0].text + (files.size() > 1 ? "\f" + files[1].text : "");
    for (int iteration = 0; iteration < 100; ++iteration) {
      std::string mutated = original;
      mutated.replace(random() % mutated.size(), random() % 4, original, random() % original.size(), random() % 8);
      accepted_count += FuzzFiles(mutated) ? 1 : 0;
    }
  }
  EXPECT_GT(accepted_count, 100);
  EXPECT_LT(accepted_count, 1000);
}

}  // namespace
}  // namespace stereobp::test
