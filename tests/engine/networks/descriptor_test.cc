#include "engine/networks/descriptor.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <iterator>

#include "stereobp/errors.h"
#include "stereobp/synthetic.h"
#include "tests/support/reference/reference.h"

namespace stereobp::networks {
namespace {

std::vector<uint8_t> ReadReleasedWeightFile() {
  std::ifstream file(STEREOBP_SOURCE_DIR "/tests/engine/networks/released_descriptor.weights", std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(Network, SoftSignIsSteepNearZeroAndSaturates) {
  constexpr int kCenter = 128 << 8;
  EXPECT_EQ(ComputeSoftSign(kCenter, kCenter), 64);
  EXPECT_EQ(ComputeSoftSign(kCenter + (2 << 8), kCenter), 64 + 21);  // 2 * (8 + 2 + 1/4), rounded up.
  EXPECT_EQ(ComputeSoftSign(kCenter - (12 << 8), kCenter), 64 - 23 - 24 - 3);
  EXPECT_EQ(ComputeSoftSign(0xFFFF, 0), 127);
  EXPECT_EQ(ComputeSoftSign(0, 0xFFFF), 1);
}

TEST(Network, CorrespondingPixelsHaveSimilarDescriptorsAtDifferentExposures) {
  SyntheticScene scene = RenderSyntheticScene({.width = 96, .height = 64, .range = {0, 8}});
  for (uint8_t& intensity : scene.right) intensity = intensity * 2 / 3;
  const auto views = reference::ConvertToGrayscale(scene.Pair());
  const std::vector<uint64_t> left = reference::ComputeDescriptors(views[0]);
  const std::vector<uint64_t> right = reference::ComputeDescriptors(views[1]);
  int match_distance = 0;
  int mismatch_distance = 0;
  for (int i = 0; i < 96 * 64; ++i) {
    if (i % 96 < 20 || scene.visible[i] == 0) continue;
    const long right_index = i - std::lround(scene.disparity[i]);
    match_distance += std::popcount(left[i] ^ right[right_index]);
    mismatch_distance += std::popcount(left[i] ^ right[right_index - 9]);
  }
  EXPECT_LT(2 * match_distance, mismatch_distance);
}

TEST(Network, ReadsTheReleasedWeightFileWhole) {
  const std::vector<uint8_t> file = ReadReleasedWeightFile();
  const Network network = ReadDescriptorNetwork(file);
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(network.words)), std::as_bytes(std::span(file))));
  EXPECT_THAT(network.layers,
              testing::ElementsAre(testing::FieldsAre(1, 24, 48, 6), testing::FieldsAre(3, 48, 32, 393),
                                   testing::FieldsAre(3, 32, 32, 3916), testing::FieldsAre(1, 32, 64, 6287)));
}

TEST(Network, RejectsInvalidWeightFiles) {
  const auto expect_error = [](const auto& corrupt_file, const char* expected_message) {
    std::vector<uint8_t> file = ReadReleasedWeightFile();
    corrupt_file(file);
    EXPECT_THAT([&] { ReadDescriptorNetwork(file); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(expected_message)));
  };
  expect_error([](auto& file) { file[0] = 'X'; }, "signature is 0x57504258, but must be 0x57504253 (\"SBPW\")");
  expect_error([](auto& file) { file[4] = 2; }, "format version is 2, but must be 1");
  expect_error([](auto& file) { file[20] = 20; }, "output channel count is 20, but must be a multiple of 8");
  expect_error([](auto& file) { file[8] = 1, file.resize(24 + 48 * (8 + 24)); }, "layer count is 1, but must be 4");
  expect_error([](auto& file) { file[24 + 3] = 0x7F; }, "bias is 21");
  expect_error([](auto& file) { file[24 + 48 * 4] = 40; }, "shift is 40, but must be from 0 to 15");
  expect_error([](auto& file) { file.pop_back(); }, "truncated");
  expect_error([](auto& file) { file.push_back(0); }, "trailing data");
}

}  // namespace
}  // namespace stereobp::networks
