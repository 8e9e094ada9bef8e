// Each input format and layout gives the same result as its converted equivalent, and an invalid image is rejected.
#include <turbojpeg.h>

#include <format>
#include <functional>
#include <opencv2/imgproc.hpp>

#include "engine/camera/input_format.h"
#include "engine/io/codec.h"
#include "tests/support/pipeline_frames.h"

namespace stereobp::test {
namespace {

struct EncodedView {
  cv::Mat input;     // In the format under test.
  cv::Mat gray;      // What the matcher must receive.
  cv::Mat rgb = {};  // The expected rectified_left. Empty for a grayscale format.
};

cv::Mat ConvertColor(const cv::Mat& image, int code) {
  cv::Mat result;
  cv::cvtColor(image, result, code);
  return result;
}

cv::Mat Colorize(const cv::Mat& gray) {
  cv::Mat rgb;
  cv::merge(std::vector<cv::Mat>{gray, gray * 0.8, gray * 0.4}, rgb);
  return rgb;
}

cv::Mat ScaleTo16Bit(const cv::Mat& image, int factor) {
  cv::Mat scaled;
  image.convertTo(scaled, CV_16U, factor);
  return scaled;
}

struct BayerPattern {
  std::array<int, 4> channels;  // The RGB channel of each of the top-left 2x2 pixels.
  int to_rgb_code;
  int to_gray_code;
};

// In the order of InputFormat.
constexpr BayerPattern kBayerPatterns[] = {{{0, 1, 1, 2}, cv::COLOR_BayerRGGB2RGB, cv::COLOR_BayerRGGB2GRAY},
                                           {{2, 1, 1, 0}, cv::COLOR_BayerBGGR2RGB, cv::COLOR_BayerBGGR2GRAY},
                                           {{1, 2, 0, 1}, cv::COLOR_BayerGBRG2RGB, cv::COLOR_BayerGBRG2GRAY},
                                           {{1, 0, 2, 1}, cv::COLOR_BayerGRBG2RGB, cv::COLOR_BayerGRBG2GRAY}};

EncodedView EncodeBayer(const cv::Mat3b& rgb, InputFormat format) {
  const BayerPattern& pattern =
      kBayerPatterns[(std::to_underlying(format) - std::to_underlying(InputFormat::kBayerRggb8)) % 4];
  cv::Mat mosaic(rgb.size(), CV_8U);
  for (int y = 0; y < rgb.rows; ++y) {
    for (int x = 0; x < rgb.cols; ++x) mosaic.at<uint8_t>(y, x) = rgb(y, x)[pattern.channels[y % 2 * 2 + x % 2]];
  }
  const cv::Mat demosaiced = ConvertColor(mosaic, pattern.to_rgb_code);
  EXPECT_LT(cv::norm(cv::mean(demosaiced) - cv::mean(rgb)), 2) << "to_rgb_code does not match the pattern's channels";
  if (format >= InputFormat::kBayerRggb16) mosaic = ScaleTo16Bit(mosaic, 16);
  return {mosaic, ConvertColor(mosaic, pattern.to_gray_code), demosaiced};
}

EncodedView EncodeView(const cv::Mat& gray, InputFormat format) {
  const cv::Mat rgb = Colorize(gray);
  const cv::Mat luma = ConvertColor(rgb, cv::COLOR_RGB2GRAY);
  const cv::Mat chroma = cv::repeat(cv::Mat(cv::Matx<uint8_t, 1, 2>(100, 170)), gray.rows, gray.cols / 2);
  cv::Mat yuv;
  switch (format) {
    case InputFormat::kMono8:
      return {gray, gray};
    case InputFormat::kMono16:
      return {ScaleTo16Bit(gray, 16), gray};
    case InputFormat::kRgb8:
      return {rgb, luma, rgb};
    case InputFormat::kBgr8:
      return {ConvertColor(rgb, cv::COLOR_RGB2BGR), luma, rgb};
    case InputFormat::kRgba8:
      return {ConvertColor(rgb, cv::COLOR_RGB2RGBA), luma, rgb};
    case InputFormat::kBgra8:
      return {ConvertColor(rgb, cv::COLOR_RGB2BGRA), luma, rgb};
    case InputFormat::kYuyv:
      cv::merge(std::vector{gray, chroma}, yuv);
      return {yuv, gray, ConvertColor(yuv, cv::COLOR_YUV2RGB_YUY2)};
    case InputFormat::kUyvy:
      cv::merge(std::vector{chroma, gray}, yuv);
      return {yuv, gray, ConvertColor(yuv, cv::COLOR_YUV2RGB_Y422)};
    case InputFormat::kNv12:
      cv::vconcat(gray, gray.rowRange(0, gray.rows / 2), yuv);
      return {yuv, gray, ConvertColor(yuv, cv::COLOR_YUV2RGB_NV12)};
    default:
      return EncodeBayer(rgb, format);
  }
}

cv::Mat CombineViews(const cv::Mat& left, const cv::Mat& right, InputFormat format, StereoLayout layout) {
  cv::Mat combined;
  if (layout == StereoLayout::kSideBySide) {
    cv::hconcat(left, right, combined);
  } else {
    // For NV12, both Y planes precede both UV planes.
    const int height = format == InputFormat::kNv12 ? left.rows * 2 / 3 : left.rows;
    for (const cv::Mat& rows : {left.rowRange(0, height), right.rowRange(0, height), left.rowRange(height, left.rows),
                                right.rowRange(height, left.rows)}) {
      combined.push_back(rows);
    }
  }
  return combined;
}

const MatScene& GetSmallScene() {
  static const MatScene scene({.width = 128, .height = 48, .range = {0, 16}});
  return scene;
}

double GetCorrectFraction(const PipelineResult& result) {
  return GetNonzeroFraction(cv::abs(ToMat(result.disparity) - GetSmallScene().ground_truth) < 1);
}

TEST(Decode, EachFormatInEachLayoutEqualsItsConvertedEquivalent) {
  for (int value = std::to_underlying(InputFormat::kMono8); value <= std::to_underlying(InputFormat::kBayerGrbg16);
       ++value) {
    const auto format = static_cast<InputFormat>(value);
    SCOPED_TRACE(camera::GetFormatName(format));
    const EncodedView left = EncodeView(GetSmallScene().left, format);
    const EncodedView right = EncodeView(GetSmallScene().right, format);
    TestFrame frame = MakeFrame(left.gray, right.gray, 16);
    if (left.gray.depth() == CV_16U) frame.left->format = frame.right->format = InputFormat::kMono16;
    const PipelineResult expected = RunPipeline(frame);
    ASSERT_GT(GetCorrectFraction(expected), 0.5);

    frame.outputs.rectified_left = true;
    for (const StereoLayout layout :
         {StereoLayout::kSeparate, StereoLayout::kSideBySide, StereoLayout::kTopAndBottom}) {
      SCOPED_TRACE(std::format("layout {}", std::to_underlying(layout)));
      frame.layout = layout;
      if (layout == StereoLayout::kSeparate) {
        frame.left = frame.StoreImage(left.input, format, 3);
        frame.right = frame.StoreImage(right.input, format);
      } else {
        frame.left = frame.StoreImage(CombineViews(left.input, right.input, format, layout), format, 5);
        frame.right.reset();
      }
      const PipelineResult result = RunPipeline(frame);
      EXPECT_TRUE(result.disparity->bytes() == expected.disparity->bytes());
      EXPECT_EQ(cv::norm(ToMat(result.rectified_left), left.rgb.empty() ? left.gray : left.rgb), 0);
    }
  }
}

TEST(Decode, DeclaredBitDepthIsUnaffectedByAHotPixel) {
  cv::Mat expected = GetSmallScene().left.clone();
  expected.at<uint8_t>(0, 0) = 255;
  cv::Mat1w left = ScaleTo16Bit(expected, 4);
  left(0, 0) = 60000;
  TestFrame frame = MakeFrame(left, ScaleTo16Bit(GetSmallScene().right, 4), 16);
  frame.left->format = frame.right->format = InputFormat::kMono16;
  frame.left->bit_depth = frame.right->bit_depth = 10;
  frame.outputs.rectified_left = true;
  EXPECT_EQ(cv::norm(ToMat(RunPipeline(frame).rectified_left), expected), 0);
}

std::string EncodeFile(const cv::Mat& rgb, InputFormat format) {
  if (format == InputFormat::kPng) return io::EncodePng({rgb.data, rgb.cols, rgb.rows, rgb.step, PixelFormat::kRgb8});
  const std::unique_ptr<void, decltype(&tjDestroy)> encoder(tjInitCompress(), tjDestroy);
  unsigned long size = tjBufSize(rgb.cols, rgb.rows, TJSAMP_420);
  std::string file(size, '\0');
  auto* bytes = reinterpret_cast<uint8_t*>(file.data());
  EXPECT_EQ(tjCompress2(encoder.get(), rgb.data, rgb.cols, 0, rgb.rows, TJPF_RGB, &bytes, &size, TJSAMP_420, 90,
                        TJFLAG_NOREALLOC),
            0);
  file.resize(size);
  return file;
}

TestFrame MakeFileFrame(InputFormat format) {
  TestFrame frame;
  frame.left = {.data = frame.StoreBytes(EncodeFile(Colorize(GetSmallScene().left), format)), .format = format};
  frame.right = {.data = frame.StoreBytes(EncodeFile(Colorize(GetSmallScene().right), format)), .format = format};
  return frame;
}

TEST(Decode, FileEqualsItsPixels) {
  for (const InputFormat format : {InputFormat::kPng, InputFormat::kJpeg}) {
    TestFrame frame = MakeFileFrame(format);
    const PipelineResult result = RunPipeline(frame);
    EXPECT_GT(GetCorrectFraction(result), 0.5);
    const Image left = io::DecodeImage(frame.left->data);
    const Image right = io::DecodeImage(frame.right->data);
    frame.left = MakeInputImage(left.view());
    frame.right = MakeInputImage(right.view());
    EXPECT_TRUE(result.disparity->bytes() == RunPipeline(frame).disparity->bytes());
  }
}

TEST(Decode, CostOfAFileComesFromItsHeaderAlone) {
  TestFrame frame = MakeFileFrame(InputFormat::kJpeg);
  std::string file(frame.left->data);
  file.replace(file.find("\xFF\xC0") + 5, 4, "\x3F\xFF\x3F\xFF");  // The height and width in the SOF0 segment.
  file.resize(1 << 20);                                            // A plausible file size for those dimensions.
  frame.left->data = frame.right->data = file;
  const FrameCost cost = EstimateFrameCost(frame, {}, *MakeCpuMatcher(1));
  EXPECT_EQ(cost.pixel_count, 16383 * 16383);
  EXPECT_GT(cost.working_memory.host_bytes, 6 * cost.pixel_count);
}

TEST(Decode, InvalidImageIsRejectedWithItsFieldName) {
  const auto set_views = [](InputFormat format, uint32_t width, uint32_t height, size_t size_bytes) {
    return [=](TestFrame& f) {
      f.left = f.right = InputImage{
          .data = f.StoreBytes(std::string(size_bytes, 0)), .width = width, .height = height, .format = format};
    };
  };
  const std::vector<std::pair<std::string, std::function<void(TestFrame&)>>> cases = {
      {"left.data: ", [](TestFrame& f) { f.left->data = f.left->data.substr(0, 200); }},
      {"left.data is 12 bytes in another format", [](TestFrame& f) { f.left->data = "P5 1 1 255\nx"; }},
      {"bytes in another format, but must be a JPEG", [](TestFrame& f) { f.right->format = InputFormat::kJpeg; }},
      {"right.width is 64, but must be 0 or the file's 128", [](TestFrame& f) { f.right->width = 64; }},
      {"right.format is PIXEL_FORMAT_MONO8", [](TestFrame& f) { f.right = f.StoreImage(GetSmallScene().right); }},
      {"right.bit_depth is 8", [](TestFrame& f) { f.right->bit_depth = 8; }},
      {"right is set", [](TestFrame& f) { f.layout = StereoLayout::kSideBySide; }},
      {"ignore_mask.format", [](TestFrame& f) { f.ignore_mask = f.left; }},
      {"ignore_mask is 2x2", [](TestFrame& f) { f.ignore_mask = f.StoreImage(cv::Mat1b(2, 2, uint8_t{0})); }},
      {"left.width is 3, but must be a multiple of 2", set_views(InputFormat::kYuyv, 3, 1, 6)},
      {"left.data is 16 bytes, but must be 24", set_views(InputFormat::kNv12, 4, 4, 16)},
      {"at least 3x3", set_views(InputFormat::kBayerGrbg8, 2, 2, 4)},
  };
  for (const auto& [expected, corrupt] : cases) {
    TestFrame frame = MakeFileFrame(InputFormat::kPng);
    corrupt(frame);
    EXPECT_THAT([&] { RunPipeline(frame); }, testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(expected)));
  }
}

}  // namespace
}  // namespace stereobp::test
