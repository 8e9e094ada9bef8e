#include "stereobp/image.h"

#include <gtest/gtest.h>

#include <array>
#include <utility>

namespace stereobp {
namespace {

TEST(ImageView, AddressesRowsByStride) {
  std::array<uint16_t, 12> pixels = {};
  const auto padded = MakeView(pixels.data(), 3, 3, 4);
  EXPECT_EQ(padded.Row(2), &pixels[8]);
  EXPECT_EQ(padded.ClampedRow(-1), pixels.data());
  EXPECT_EQ(padded.ClampedRow(7), &pixels[8]);
  EXPECT_EQ(padded.pitch(), 4);
  const ImageView packed{pixels.data(), 3, 3, 0, PixelFormat::kMono16};
  EXPECT_EQ(GetRow<uint16_t>(packed, 2), &pixels[6]);
}

TEST(Image, CopiesAPaddedViewIntoPackedRows) {
  const Image image(ImageView{.data = "ab..cd", .width = 2, .height = 2, .stride_bytes = 4});
  EXPECT_EQ(image.bytes(), "abcd");
}

TEST(Image, KeepsViewsValidWhenMovedEvenIfTiny) {
  const Image original(ImageView{.data = "x", .width = 1, .height = 1});
  Image copy = original;
  const ImageView view = copy.view();
  EXPECT_NE(view.data, original.view().data);
  const Image moved = std::move(copy);
  EXPECT_EQ(moved.view().data, view.data);
}

TEST(Image, AdoptsAndReleasesStorageWithoutCopying) {
  std::string storage(600, 'x');
  const void* const address = storage.data();
  Image image({10, 20}, PixelFormat::kRgb8, std::move(storage));
  EXPECT_EQ(image.Row(19)[29], 'x');
  EXPECT_EQ(static_cast<const void*>(image.ReleaseStorage().data()), address);
  EXPECT_TRUE(image.empty());
}

}  // namespace
}  // namespace stereobp
