#include <gmock/gmock.h>

#include <array>

#include "stereobp/camera.h"
#include "stereobp/errors.h"

namespace stereobp {
namespace {

TEST(MakeInputImage, RefersToTheRowsWithoutTheLastPadding) {
  const std::array<char, 22> pixels{};
  const InputImage image = MakeInputImage({pixels.data(), 2, 3, 8, PixelFormat::kBgr8});
  EXPECT_EQ(static_cast<const void*>(image.data.data()), pixels.data());
  EXPECT_EQ(image.data.size(), pixels.size());
  EXPECT_EQ(image.format, InputFormat::kBgr8);
}

TEST(MakeInputImage, RejectsAnInvalidView) {
  const auto expect_error = [](const ImageView& view, const std::string& expected) {
    EXPECT_THAT([&] { MakeInputImage(view); }, testing::ThrowsMessage<InvalidArgument>(testing::StartsWith(expected)));
  };
  const float pixel = 0;
  expect_error({&pixel, -1, 1}, "view.width is -1");
  expect_error({nullptr, 1, 1}, "view.data is null");
  expect_error({&pixel, 1, 1, 0, PixelFormat::kFloat32}, "view.format is FLOAT32");
}

}  // namespace
}  // namespace stereobp
