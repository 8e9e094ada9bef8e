#include "proto/convert/params.h"

#include <gmock/gmock.h>

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <type_traits>

#include "stereobp/errors.h"

namespace stereobp::convert {
namespace {

using google::protobuf::FieldDescriptor;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class T>
constexpr FieldDescriptor::CppType GetFieldType() {
  if (std::is_same_v<T, bool>) return FieldDescriptor::CPPTYPE_BOOL;
  if (std::is_same_v<T, double>) return FieldDescriptor::CPPTYPE_DOUBLE;
  return std::is_enum_v<T> ? FieldDescriptor::CPPTYPE_ENUM : FieldDescriptor::CPPTYPE_INT32;
}

TEST(ConvertParams, MessageAndEngineHaveTheSameFields) {
  std::map<std::string, FieldDescriptor::CppType> engine_fields = {{"preset", FieldDescriptor::CPPTYPE_STRING}};
  const Params params;
  ForEachParam(params, [&]<class T>(std::string_view name, const T&, const ParamAttributes&) {
    engine_fields.emplace(name, GetFieldType<T>());
  });
  std::map<std::string, FieldDescriptor::CppType> message_fields;
  for (int i = 0; i < v1::Params::descriptor()->field_count(); ++i) {
    const FieldDescriptor* field = v1::Params::descriptor()->field(i);
    message_fields.emplace(field->name(), field->cpp_type());
    const bool zero_means_unset = field->name() == "preset" || field->cpp_type() == FieldDescriptor::CPPTYPE_ENUM;
    EXPECT_TRUE(zero_means_unset || field->has_presence()) << field->name() << " must be optional";
  }
  EXPECT_EQ(message_fields, engine_fields);
}

TEST(ConvertParams, EachPresetRoundTrips) {
  for (const Preset& preset : Presets()) {
    EXPECT_EQ(ResolveParams(ToMessage(preset.params)), preset.params) << preset.name;
  }
}

TEST(ConvertParams, SetFieldsOverrideThePreset) {
  v1::Params message;
  message.set_preset("fast");
  message.set_min_disparity(-7);
  message.set_num_disparities(33);
  message.set_fill_holes(true);
  Params expected = PresetParams("fast");
  expected.min_disparity = -7;
  expected.num_disparities = 33;
  expected.fill_holes = true;
  EXPECT_EQ(ResolveParams(message), expected);
  EXPECT_EQ(ResolveParams({}), Params{});
}

TEST(ConvertParams, OutOfRangeValueOfEachFieldIsRejectedWithItsName) {
  const google::protobuf::Reflection* reflection = v1::Params::GetReflection();
  for (int i = 0; i < v1::Params::descriptor()->field_count(); ++i) {
    const FieldDescriptor* field = v1::Params::descriptor()->field(i);
    v1::Params message;
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT32:
        reflection->SetInt32(&message, field, std::numeric_limits<int>::max());
        break;
      case FieldDescriptor::CPPTYPE_DOUBLE:
        reflection->SetDouble(&message, field, std::numeric_limits<double>::quiet_NaN());
        break;
      case FieldDescriptor::CPPTYPE_ENUM:
        reflection->SetEnumValue(&message, field, 257);  // Would be the valid value 1 if truncated to a byte.
        break;
      case FieldDescriptor::CPPTYPE_STRING:
        reflection->SetString(&message, field, "é\n");
        break;
      default:
        continue;
    }
    EXPECT_THAT([&] { ResolveParams(message); }, ThrowsMessage<InvalidArgument>(HasSubstr("params." + field->name())));
  }
}

}  // namespace
}  // namespace stereobp::convert
