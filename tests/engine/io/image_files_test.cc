#include "engine/io/image_files.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/io/file.h"
#include "stereobp/errors.h"
#include "tests/support/temporary_directory.h"

namespace stereobp::io {
namespace {

TEST(ImageFiles, ListsImagesInNaturalOrder) {
  const test::TemporaryDirectory directory;
  for (const char* name : {"f10.png", "f9.PNG", "f08.jpg", ".f1.png", "times.txt"}) WriteFile(directory / name, "");
  const auto expected = testing::ElementsAre(directory / "f08.jpg", directory / "f9.PNG", directory / "f10.png");
  EXPECT_THAT(ListImages(directory / ""), expected);
  EXPECT_THAT(FindImages(directory / "f%02d"), expected);
}

TEST(ImageFiles, PairMustHaveEqualSizeAndBitDepthButMayDifferInColor) {
  const test::TemporaryDirectory directory;
  WriteFile(directory / "gray", "P2 1 1 255 7");
  WriteFile(directory / "red", "P3 1 1 255 255 0 0");
  WriteFile(directory / "2x1", "P2 2 1 255 7 7");
  WriteFile(directory / "12-bit", "P2 1 1 4095 7");
  EXPECT_EQ(ReadImagePair(directory / "gray", directory / "red").right.bytes(), std::string(1, 76));
  EXPECT_THAT([&] { ReadImagePair(directory / "gray", directory / "2x1"); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("is 2x1")));
  EXPECT_THAT([&] { ReadImagePair(directory / "gray", directory / "12-bit"); },
              testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("16 bits")));
}

}  // namespace
}  // namespace stereobp::io
