#include "engine/io/codec.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spng.h>
#include <turbojpeg.h>

#include <format>
#include <random>
#include <span>

#include "stereobp/errors.h"

namespace stereobp::io {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Returns a PNG file of one row. `samples` is packed as in PNG, in native byte order.
std::string EncodePngRow(uint32_t width, uint8_t bit_depth, uint8_t color_type, const std::string& samples) {
  spng_ctx* context = spng_ctx_new(SPNG_CTX_ENCODER);
  spng_set_option(context, SPNG_ENCODE_TO_BUFFER, 1);
  spng_ihdr ihdr = {width, 1, bit_depth, color_type, 0, 0, 0};
  spng_set_ihdr(context, &ihdr);
  spng_plte palette = {.n_entries = 2, .entries = {{1, 2, 3, 0}, {4, 5, 6, 0}}};
  if (color_type == SPNG_COLOR_TYPE_INDEXED) spng_set_plte(context, &palette);
  EXPECT_EQ(spng_encode_image(context, samples.data(), samples.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE), 0);
  size_t byte_count = 0;
  int error = 0;
  void* buffer = spng_get_png_buffer(context, &byte_count, &error);
  std::string file_contents(static_cast<char*>(buffer), byte_count);
  std::free(buffer);
  spng_ctx_free(context);
  return file_contents;
}

std::string EncodeJpeg(const Image& image) {
  const bool is_grayscale = image.format() == PixelFormat::kMono8;
  tjhandle handle = tjInitCompress();
  unsigned char* buffer = nullptr;
  size_t byte_count = 0;
  tjCompress2(handle, image.Row(0), image.width(), /*pitch=*/0, image.height(), is_grayscale ? TJPF_GRAY : TJPF_RGB,
              &buffer, &byte_count, is_grayscale ? TJSAMP_GRAY : TJSAMP_444, /*jpegQual=*/100, /*flags=*/0);
  std::string file_contents(reinterpret_cast<char*>(buffer), byte_count);
  tjFree(buffer);
  tjDestroy(handle);
  return file_contents;
}

Image MakeRandomImage(PixelFormat format, std::mt19937& random) {
  Image image({.width = static_cast<int>(1 + random() % 40), .height = static_cast<int>(1 + random() % 20)}, format);
  for (uint8_t& byte : std::span(image.Row(0), image.bytes().size())) byte = static_cast<uint8_t>(random());
  return image;
}

void ExpectDecodesTo(const std::string& file_contents, PixelFormat expected_format, const std::string& expected_bytes) {
  const Image image = DecodeImage(file_contents);
  EXPECT_EQ(image.format(), expected_format);
  EXPECT_EQ(image.bytes(), expected_bytes);
  const ImageHeader header = DecodeImageHeader(file_contents);
  EXPECT_EQ(header.size(), image.size());
  EXPECT_EQ(header.format, image.format());
}

TEST(Codec, RoundTripsPngAndPfm) {
  std::mt19937 random(1);
  for (int iteration = 0; iteration < 20; ++iteration) {
    for (const PixelFormat format : {PixelFormat::kMono8, PixelFormat::kMono16, PixelFormat::kRgb8}) {
      const Image image = MakeRandomImage(format, random);
      ExpectDecodesTo(EncodePng(image.view()), format, image.bytes());
    }
    const Image float_image = MakeRandomImage(PixelFormat::kFloat32, random);
    ExpectDecodesTo(EncodePfm(float_image.view()), PixelFormat::kFloat32, float_image.bytes());
  }
}

TEST(Codec, DecodesEveryPngColorType) {
  ExpectDecodesTo(EncodePngRow(3, 1, SPNG_COLOR_TYPE_GRAYSCALE, "\xA0"), PixelFormat::kMono8, "\xFF\x00\xFF"s);
  ExpectDecodesTo(EncodePngRow(2, 8, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA, "a-b-"), PixelFormat::kMono8, "ab");
  ExpectDecodesTo(EncodePngRow(2, 16, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA, "ab--cd--"), PixelFormat::kMono16, "abcd");
  ExpectDecodesTo(EncodePngRow(2, 4, SPNG_COLOR_TYPE_INDEXED, "\x10"), PixelFormat::kRgb8, "\4\5\6\1\2\3");
  ExpectDecodesTo(EncodePngRow(2, 8, SPNG_COLOR_TYPE_TRUECOLOR_ALPHA, "abc-def-"), PixelFormat::kRgb8, "abcdef");
  // The luma of (1000, 0, 0) is 299, and that of (65535, 65535, 65535) is 65535.
  ExpectDecodesTo(EncodePngRow(2, 16, SPNG_COLOR_TYPE_TRUECOLOR, "\xE8\3\0\0\0\0\xFF\xFF\xFF\xFF\xFF\xFF"s),
                  PixelFormat::kMono16, "\x2B\1\xFF\xFF");
}

TEST(Codec, DecodesJpeg) {
  std::mt19937 random(2);
  for (const PixelFormat format : {PixelFormat::kMono8, PixelFormat::kRgb8}) {
    const Image image = MakeRandomImage(format, random);
    const Image decoded = DecodeImage(EncodeJpeg(image));
    ASSERT_EQ(decoded.bytes().size(), image.bytes().size());
    for (size_t i = 0; i < image.bytes().size(); ++i) ASSERT_NEAR(decoded.Row(0)[i], image.Row(0)[i], 5);
  }
}

TEST(Codec, DecodesNetpbmVariants) {
  ExpectDecodesTo("P5 2 1 255 \n ", PixelFormat::kMono8, "\n ");
  ExpectDecodesTo("P5\r\n# comment\r\n2  1\r\n255\r\nab", PixelFormat::kMono8, "ab");
  ExpectDecodesTo("P5\r2 1\r255\r\nb", PixelFormat::kMono8, "\nb");
  ExpectDecodesTo("P5\n1 1\n4095\n\x0F\x01", PixelFormat::kMono16, "\x01\x0F");
  ExpectDecodesTo("P6\n1 1\n255\nrgb", PixelFormat::kRgb8, "rgb");
  ExpectDecodesTo("P2\n2 1\n255\n97\n\n 98", PixelFormat::kMono8, "ab");
  ExpectDecodesTo("P3\n1 1\n1000\n1000 0 0\n", PixelFormat::kMono16, "\x2B\1");
  // The bottom row is first. A positive scale means big-endian, and its magnitude is ignored.
  ExpectDecodesTo("Pf\n1 2\n-0.003922\nabcdefgh", PixelFormat::kFloat32, "efghabcd");
  ExpectDecodesTo("Pf\n1 2\n1.0\nabcdefgh", PixelFormat::kFloat32, "hgfedcba");
}

TEST(Codec, RejectsInvalidHeaders) {
  EXPECT_THAT([] { DecodeImageHeader("P5 16384 16384 255 a"); },
              ThrowsMessage<InvalidArgument>(HasSubstr("too short")));
  EXPECT_THAT([] { DecodeImageHeader("P5 99999999999 1 255 a"); }, ThrowsMessage<InvalidArgument>(HasSubstr("16384")));
  const Image black({2000, 2000}, PixelFormat::kMono8, std::string(4'000'000, '\0'));
  const std::string png = EncodePng(black.view());
  EXPECT_EQ(DecodeImageHeader(png).width, 2000);
  EXPECT_THAT([&] { DecodeImageHeader(png.substr(0, 200)); }, ThrowsMessage<InvalidArgument>(HasSubstr("too short")));
  EXPECT_THAT([] { DecodeImage("GIF89a"); }, ThrowsMessage<InvalidArgument>(HasSubstr("not a PNG")));
}

TEST(Codec, RejectsCorruptFilesOrDecodesThemToTheirDeclaredSize) {
  std::mt19937 random(3);
  const Image image = MakeRandomImage(PixelFormat::kRgb8, random);
  const std::string ppm = std::format("P6 {} {} 255 ", image.width(), image.height()) + image.bytes();
  for (const std::string& file_contents : {EncodePng(image.view()), EncodeJpeg(image), ppm}) {
    for (int iteration = 0; iteration < 200; ++iteration) {
      EXPECT_THROW(DecodeImage(file_contents.substr(0, random() % (file_contents.size() * 3 / 4))), InvalidArgument);
      std::string corrupted = file_contents;
      corrupted[random() % std::min<size_t>(file_contents.size(), 200)] = static_cast<char>(random());
      Image decoded;
      try {
        decoded = DecodeImage(corrupted);
      } catch (const InvalidArgument&) {
        continue;
      }
      EXPECT_EQ(decoded.size(), DecodeImageHeader(corrupted).size());
    }
  }
}

}  // namespace
}  // namespace stereobp::io
