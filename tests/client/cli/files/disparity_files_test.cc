#include "client/cli/files/disparity_files.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "stereobp/errors.h"
#include "tests/client/cli/float_rows.h"
#include "tests/support/temporary_directory.h"

namespace stereobp::cli {
namespace {

using testing::ElementsAre;
using testing::IsNan;

TEST(DisparityFiles, KittiPngDistinguishesZeroFromUnknownAndRejectsOverflow) {
  const test::TemporaryDirectory directory;
  WriteDisparity(directory / "d.PNG", MakeFloatRow({0, 12.0625F, 255.9375F, kUnknownDisparity}).view());
  EXPECT_THAT(CopyFloats(ReadGroundTruth(directory / "d.PNG")), ElementsAre(1 / 256.0F, 12.0625F, 255.9375F, IsNan()));
  EXPECT_THROW(WriteDisparity(directory / "e.png", MakeFloatRow({256}).view()), InvalidArgument);
  EXPECT_THROW(WriteDisparity(directory / "e.png", MakeFloatRow({-2}).view()), InvalidArgument);
  EXPECT_THROW(WriteDisparity(directory / "e.tiff", MakeFloatRow({2}).view()), InvalidArgument);
}

TEST(DisparityFiles, ConvertsFixedPointToPixels) {
  const int16_t samples[] = {-24, 0, kUnknownFixed16};
  const ImageView disparity = {.data = samples, .width = 3, .height = 1, .format = PixelFormat::kFixed16};
  EXPECT_THAT(CopyFloats(ConvertDisparityToFloat(disparity)), ElementsAre(-1.5F, 0, IsNan()));
}

}  // namespace
}  // namespace stereobp::cli
