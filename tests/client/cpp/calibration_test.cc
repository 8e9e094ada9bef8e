// Tests the protobuf wrappers of the calibration readers, and compares the engine's parser of the Calibration message's
// JSON form with protobuf's.
#include "stereobp/calibration.h"

#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include <format>

#include "engine/camera/calibration/message_json.h"
#include "proto/convert/calibration.h"
#include "stereobp/errors.h"

namespace stereobp {
namespace {

using google::protobuf::FieldDescriptor;

std::string GetSamplePath(const std::string& name) {
  return STEREOBP_SOURCE_DIR "/tests/engine/camera/calibration/files/" + name;
}

// Sets every field of `message`, recursively, to a distinct non-default value. Of each oneof, it sets the member with
// index `oneof_index`.
void SetAllFields(google::protobuf::Message& message, int oneof_index, int& next_value) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (field->real_containing_oneof() != nullptr && field->index_in_oneof() != oneof_index) continue;
    const FieldDescriptor::CppType type = field->cpp_type();
    if (field->is_repeated()) {
      ASSERT_EQ(type, FieldDescriptor::CPPTYPE_DOUBLE) << "SetAllFields does not support " << field->full_name();
      for (int element = 0; element < 3; ++element) reflection.AddDouble(&message, field, next_value++ / 7.0);
    } else if (type == FieldDescriptor::CPPTYPE_MESSAGE) {
      SetAllFields(*reflection.MutableMessage(&message, field), oneof_index, next_value);
    } else if (type == FieldDescriptor::CPPTYPE_DOUBLE) {
      reflection.SetDouble(&message, field, next_value++ / 7.0);
    } else if (type == FieldDescriptor::CPPTYPE_UINT32) {
      reflection.SetUInt32(&message, field, next_value++);
    } else if (type == FieldDescriptor::CPPTYPE_BOOL) {
      reflection.SetBool(&message, field, true);
    } else {
      ASSERT_EQ(type, FieldDescriptor::CPPTYPE_ENUM) << "SetAllFields does not support " << field->full_name();
      reflection.SetEnum(&message, field, field->enum_type()->value(field->enum_type()->value_count() - 1));
    }
  }
}

// Both return the message as text, or "rejected". Both results pass through the engine's struct, which does not
// distinguish LENS_MODEL_UNSPECIFIED from LENS_MODEL_PINHOLE.
std::string ParseWithProtobuf(const std::string& json) {
  v1::Calibration message;
  if (!google::protobuf::util::JsonStringToMessage(json, &message).ok()) return "rejected";
  return convert::ToMessage(convert::FromMessage(message)).DebugString();
}

std::string ParseWithEngine(const std::string& json) {
  try {
    return convert::ToMessage(camera::ParseMessageJson("file", json)).DebugString();
  } catch (const InvalidArgument&) {
    return "rejected";
  }
}

// If this fails after a change to calibration.proto, update stereobp/camera.h, proto/convert/calibration.cc and
// engine/camera/calibration/message_json.cc.
TEST(CalibrationJson, EngineParsesEveryFieldOfTheMessage) {
  const int oneof_member_count = v1::Calibration::descriptor()->FindOneofByName("rig")->field_count();
  for (int oneof_index = 0; oneof_index < oneof_member_count; ++oneof_index) {
    v1::Calibration message;
    int next_value = 1;
    SetAllFields(message, oneof_index, next_value);
    for (const bool use_snake_case : {false, true}) {
      for (const bool use_enum_numbers : {false, true}) {
        google::protobuf::util::JsonPrintOptions options;
        options.preserve_proto_field_names = use_snake_case;
        options.always_print_enums_as_ints = use_enum_numbers;
        std::string json;
        ASSERT_TRUE(google::protobuf::util::MessageToJsonString(message, &json, options).ok());
        EXPECT_EQ(ParseWithEngine(json), message.DebugString()) << json;
      }
    }
  }
}

TEST(CalibrationJson, EngineAcceptsWhatProtobufAccepts) {
  for (const char* members : {
           R"()",
           R"("width_px": 640.0, "heightPx": 4.8e2)",
           R"("width_px": "+640", "height_px": -0)",
           R"("width_px": 1, "widthPx": 4294967295)",
           R"("length_unit_unknown": "true")",
           R"("length_unit_unknown": "Yes")",
           R"("length_unit_unknown": false, "left": null, "width_px": null)",
           R"("right_from_left": null, "rectified": {"cy_px": 0, "left_cx_px": null})",
           R"("left": {}, "right": {"intrinsics": {}})",
           R"("left": {"lens_model": "2"}, "right": {"lens_model": 2.0})",
           R"("left": {"lens_model": "LENS_MODEL_UNSPECIFIED"}, "right": {"lens_model": 1})",
           R"("left": {"distortion": 1})",
           R"("left": {"distortion": [[1, 2], [3, [4]], null, 5,]})",
           R"("left": {"distortion": [1], "distortion": [2]}, "left": {"lensModel": 2})",
           R"("left": {"distortion": ["NaN", "Infinity", "-Infinity", "0x10", "+1", ".5", "1\u0030"]})",
           R"("left": {"distortion": [1., 01.5, -.5, 1E+2, 1e-999, 9007199254740993, 0.30000000000000004]})",
           R"(left: {'lens_model': 'LENS_MODEL_FISHEYE', intrinsics: {fx_px: '5',},},)",
           "\f\"width_px\"\v:\n1",
       }) {
    const std::string json = std::format("{{{}}}", members);
    EXPECT_NE(ParseWithProtobuf(json), "rejected") << json;
    EXPECT_EQ(ParseWithEngine(json), ParseWithProtobuf(json)) << json;
  }
}

TEST(CalibrationJson, EngineAndProtobufRejectInvalidMessages) {
  for (const char* json : {
           R"()",
           R"([{}])",
           R"(1)",
           R"({} x)",
           R"({"left": {)",
           R"({"left)",
           R"({"unknown": null})",
           R"({"WidthPx": 1})",
           R"({"width_px": 640.5})",
           R"({"width_px": -1})",
           R"({"width_px": 4294967296})",
           R"({"width_px": "NaN"})",
           R"({"width_px": true})",
           R"({"width_px": [1]})",
           R"({"length_unit_unknown": "maybe"})",
           R"({"left": ""})",
           R"({"left": []})",
           R"({"left": {"lens_model": "fisheye"}})",
           R"({"left": {"distortion": {}}})",
           R"({"left": {"distortion": [1,,2]}})",
           R"({"left": {"distortion": [""]}})",
           R"({"left": {"distortion": ["inf"]}})",
           R"({"left": {"distortion": [1e999]}})",
           R"({"rectified": {}, "right_from_left": {}})",
           R"({"rectified": {}, "rectified": {}})",
       }) {
    EXPECT_EQ(ParseWithProtobuf(json), "rejected") << json;
    EXPECT_EQ(ParseWithEngine(json), "rejected") << json;
  }
  // Protobuf stores an undefined enum number, and the conversion to the engine's struct rejects it.
  EXPECT_EQ(ParseWithEngine(R"({"left": {"lens_model": 7}})"), "rejected");
}

TEST(CalibrationWrappers, ForwardAllOptions) {
  const auto read_baseline = [](const char* name, const CalibrationOptions& options) {
    return ReadCalibration({GetSamplePath(name)}, options).message.rectified().baseline_m();
  };
  EXPECT_NEAR(read_baseline("kitti_odometry.txt", {}), 0.1, 1e-9);
  EXPECT_NEAR(read_baseline("kitti_odometry.txt", {.colour = true}), 0.2, 1e-9);
  EXPECT_NEAR(read_baseline("kitti_odometry.txt", {.cameras = {{3, 0}}}), -0.18, 1e-9);
  EXPECT_NEAR(read_baseline("kitti_odometry.txt", {.baseline_m = 0.5}), 0.5, 1e-9);
  EXPECT_NEAR(read_baseline("extrinsics.yml", {.already_rectified = true, .unit_m = 0.001}), 0.1, 1e-9);
  EXPECT_THAT(ReadCalibration({GetSamplePath("zed.conf")}, {.width = 672, .height = 376}).summary,
              testing::StartsWith("ZED VGA; raw frames"));

  const std::vector<CalibrationText> files = {
      {"rig.yml",
       "K1: [500, 0, 320, 0, 500, 240, 0, 0, 1]\nD1: [1, 2, 3, 4]\nK2: [500, 0, 320, 0, 500, 240, 0, 0, 1]\n"
       "D2: [1, 2, 3, 4]\nR: [0, 0, 0]\nT: [-1, 0, 0]"}};
  EXPECT_THROW(ParseCalibration(files), InvalidArgument);
  for (const v1::LensModel lens_model : {v1::LENS_MODEL_PINHOLE, v1::LENS_MODEL_FISHEYE}) {
    EXPECT_EQ(ParseCalibration(files, {.lens_model = lens_model}).message.left().lens_model(), lens_model);
  }
}

}  // namespace
}  // namespace stereobp
