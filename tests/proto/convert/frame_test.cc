#include "proto/convert/frame.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/pipeline/image_outputs.h"
#include "proto/convert/images.h"
#include "proto/convert/status.h"
#include "stereobp/errors.h"

namespace stereobp::convert {
namespace {

constexpr int kWidth = 96;
constexpr int kHeight = 40;
constexpr int kDisparity = 5;

// Returns a pair of noise images with a constant disparity of kDisparity.
v1::MatchRequest MakeNoiseRequest() {
  std::mt19937 random(1);
  constexpr int kStride = kWidth + kDisparity;
  std::vector<uint8_t> noise(size_t{kStride} * kHeight);
  for (uint8_t& value : noise) value = static_cast<uint8_t>(random());
  v1::MatchRequest request;
  request.set_frame_id(7);
  CopyImage({noise.data(), kWidth, kHeight, kStride}, *request.mutable_left());
  CopyImage({noise.data() + kDisparity, kWidth, kHeight, kStride}, *request.mutable_right());
  return request;
}

v1::MatchResponse ProcessOnCpu(const v1::MatchRequest& request, const PipelineOptions& options = {}) {
  Params params;
  params.num_disparities = 16;
  return ProcessRequest(request, params, *MakeCpuMatcher(1), options);
}

template <class T>
T GetPixel(const v1::Image& image, size_t index) {
  T value;
  std::memcpy(&value, image.data().data() + (index * sizeof(T)), sizeof(T));
  return value;
}

TEST(ConvertFrame, ReturnsTheDisparityAndTheFrameMetadata) {
  const v1::MatchResponse response = ProcessOnCpu(MakeNoiseRequest());
  ASSERT_EQ(transport::GetStatusCode(response.status()), transport::StatusCode::kOk) << response.status().message();
  EXPECT_EQ(response.frame_id(), 7);
  EXPECT_EQ(response.range().num_disparities(), 16);
  EXPECT_GT(response.timing().compute_us(), 0);
  EXPECT_FALSE(response.has_confidence());
  EXPECT_EQ(ViewImage(response.disparity(), "disparity").format, PixelFormat::kFloat32);
  EXPECT_NEAR(GetPixel<float>(response.disparity(), (kWidth * kHeight / 2) + (kWidth / 2)), kDisparity, 0.5);
}

TEST(ConvertFrame, FixedPointEqualsFloat) {
  v1::MatchRequest request = MakeNoiseRequest();
  const v1::MatchResponse floats = ProcessOnCpu(request);
  request.mutable_outputs()->set_disparity_format(v1::PIXEL_FORMAT_FIXED16);
  request.mutable_outputs()->set_confidence(true);
  const v1::MatchResponse fixed = ProcessOnCpu(request);
  EXPECT_EQ(fixed.disparity().data().size() + fixed.confidence().data().size(),
            EstimateRequestCost(request, {}, *MakeCpuMatcher(1)).output_bytes);
  for (int i = 0; i < kWidth * kHeight; ++i) {
    const auto expected = GetPixel<float>(floats.disparity(), i);
    ASSERT_EQ(GetPixel<int16_t>(fixed.disparity(), i),
              std::isnan(expected) ? kUnknownFixed16 : expected * static_cast<float>(fixed.disparity().scale()));
  }
}

TEST(ConvertFrame, PooledBufferIsOverwrittenAndMovedIntoTheResponse) {
  BufferPool pool(1 << 20);
  std::string stale(sizeof(float) * kWidth * kHeight, 'x');
  const void* address = stale.data();
  pool.Release(std::move(stale));
  const v1::MatchResponse response = ProcessOnCpu(MakeNoiseRequest(), {.buffer_pool = &pool});
  EXPECT_EQ(static_cast<const void*>(response.disparity().data().data()), address);
  EXPECT_EQ(response.disparity().data(), ProcessOnCpu(MakeNoiseRequest()).disparity().data());
}

TEST(ConvertFrame, InvalidRequestIsRejectedWithItsFieldName) {
  using Request = v1::MatchRequest;
  const std::vector<std::pair<std::string, std::function<void(Request&)>>> cases = {
      {"right is unset", [](Request& r) { r.clear_right(); }},
      {"left.width is 0", [](Request& r) { r.mutable_left()->set_width(0); }},
      {"left.height is 4294967295", [](Request& r) { r.mutable_left()->set_height(~0U); }},
      {"left.stride is 95", [](Request& r) { r.mutable_left()->set_stride(kWidth - 1); }},
      {"left.data is 3840 bytes", [](Request& r) { r.mutable_left()->set_stride(1U << 31); }},
      {"right.data is 3839 bytes", [](Request& r) { r.mutable_right()->mutable_data()->pop_back(); }},
      {"right.data is 3841 bytes", [](Request& r) { r.mutable_right()->mutable_data()->push_back(0); }},
      {"left.format is 0", [](Request& r) { r.mutable_left()->clear_format(); }},
      {"left.format is 32", [](Request& r) { r.mutable_left()->set_format(v1::PIXEL_FORMAT_FLOAT32); }},
      {"layout is 4", [](Request& r) { r.set_layout(static_cast<v1::Layout>(4)); }},
      {"checks is 4", [](Request& r) { r.set_checks(static_cast<v1::Checks>(4)); }},
      {"calibration.left.lens_model is 3",
       [](Request& r) { r.mutable_calibration()->mutable_left()->set_lens_model(static_cast<v1::LensModel>(3)); }},
      {"right.width is 48",
       [](Request& r) {
         r.mutable_right()->set_width(kWidth / 2);
         r.mutable_right()->set_stride(kWidth);
       }},
      {"outputs.disparity_format is 1",
       [](Request& r) { r.mutable_outputs()->set_disparity_format(v1::PIXEL_FORMAT_MONO8); }},
  };
  for (const auto& [expected, corrupt] : cases) {
    Request request = MakeNoiseRequest();
    corrupt(request);
    const v1::MatchResponse response = ProcessOnCpu(request);
    EXPECT_EQ(transport::GetStatusCode(response.status()), transport::StatusCode::kInvalidArgument) << expected;
    EXPECT_THAT(response.status().message(), testing::StartsWith(expected));
    EXPECT_EQ(response.frame_id(), 7);
    EXPECT_FALSE(response.has_disparity());
    EXPECT_THROW(EstimateRequestCost(request, {}, *MakeCpuMatcher(1)), InvalidArgument) << expected;
  }
}

TEST(ConvertFrame, RequestRefersToTheBytesOfTheMessage) {
  const v1::MatchRequest message = MakeNoiseRequest();
  EXPECT_EQ(static_cast<const void*>(FromMessage(message).left->data.data()), message.left().data().data());
}

TEST(ConvertFrame, EachImageOfTheResponseIsInTheOutputTable) {
  std::set<std::string_view> message_names;
  for (int i = 0; i < v1::MatchResponse::descriptor()->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = v1::MatchResponse::descriptor()->field(i);
    if (field->message_type() == v1::Image::descriptor()) message_names.insert(field->name());
  }
  std::set<std::string_view> table_names;
  for (const pipeline::ImageOutput& output : pipeline::kImageOutputs) {
    table_names.insert(output.name);
    v1::MatchRequest request;
    if (output.name != "disparity") {
      const auto* field = v1::Outputs::descriptor()->FindFieldByName(std::string(output.name));
      ASSERT_NE(field, nullptr) << output.name;
      v1::Outputs::GetReflection()->SetBool(request.mutable_outputs(), field, true);
    }
    EXPECT_TRUE(FromMessage(request).outputs.*output.selected) << output.name;
  }
  EXPECT_EQ(table_names, message_names);
}

TEST(ConvertFrame, CalibrationOfAnotherSizeIsRejectedWithADiagnostic) {
  v1::MatchRequest request = MakeNoiseRequest();
  request.mutable_calibration()->set_width_px(640);
  request.mutable_calibration()->mutable_rectified()->set_focal_px(100);
  const v1::MatchResponse response = ProcessOnCpu(request);
  EXPECT_EQ(transport::GetStatusCode(response.status()), transport::StatusCode::kInvalidArgument);
  ASSERT_EQ(response.diagnostics_size(), 1);
  EXPECT_EQ(response.diagnostics(0).code(), v1::DIAGNOSTIC_CODE_CALIBRATION_SIZE);
  EXPECT_TRUE(response.diagnostics(0).result_withheld());
}

}  // namespace
}  // namespace stereobp::convert
