#include "client/cli/parameters/param_fields.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <format>
#include <stdexcept>
#include <utility>

#include "client/cli/parameters/enum_names.h"
#include "client/cli/parameters/proto_comments.h"
#include "engine/core/text.h"

namespace stereobp::cli {
namespace {

using google::protobuf::FieldDescriptor;

std::string GetValueName(const FieldDescriptor& descriptor) {
  switch (descriptor.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return "";
    case FieldDescriptor::CPPTYPE_ENUM:
      return FormatEnumChoices(*descriptor.enum_type());
    case FieldDescriptor::CPPTYPE_STRING:
      return "NAME";
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return "NUMBER";
    default:
      return "INT";
  }
}

ParamField MakeParamField(const std::string& name, const ParamAttributes& attributes) {
  const FieldDescriptor* descriptor = v1::Params::descriptor()->FindFieldByName(name);
  if (descriptor == nullptr) throw std::logic_error("params.proto has no field named " + name);
  return {.descriptor = descriptor,
          .flag_name = ConvertToKebabCase(name),
          .description = GetComment(*descriptor),
          .value_name = GetValueName(*descriptor),
          .attributes = attributes};
}

// `rule` describes the valid values in the error message.
template <class T>
T ParseFieldValue(bool (*parse)(absl::string_view, T*), const ParamField& field, const std::string& text,
                  std::string_view rule) {
  if (T value = {}; parse(text, &value)) return value;
  ThrowInvalidValue("--" + field.flag_name, std::format("\"{}\"", text), rule);
}

}  // namespace

std::vector<ParamField> ListParamFields() {
  std::vector<ParamField> fields;
  const Params params;
  ForEachParam(params, [&](std::string_view name, const auto& /*value*/, const ParamAttributes& attributes) {
    fields.push_back(MakeParamField(std::string(name), attributes));
  });
  std::ranges::stable_sort(fields, {}, [](const ParamField& field) { return field.attributes.group; });
  return fields;
}

ParamField GetPresetField() { return MakeParamField("preset", {}); }

std::string_view GetGroupTitle(ParamGroup group) {
  switch (group) {
    case ParamGroup::kRange:
      return "Disparity range and hole filling";
    case ParamGroup::kBandedSolver:
      return "Costs and penalties at full resolution";
    case ParamGroup::kCoarseLevels:
      return "Costs and penalties at the coarse pyramid levels";
    case ParamGroup::kRefinement:
      return "Refinement";
    case ParamGroup::kPreprocessing:
      return "Preprocessing";
    case ParamGroup::kInference:
      return "Energy model and inference";
    case ParamGroup::kProbabilistic:
      return "Sum-product and mean field";
    case ParamGroup::kTemporal:
      return "Temporal prior";
    case ParamGroup::kPlanes:
      return "Plane fitting";
    case ParamGroup::kSelfTuning:
      return "Self-tuning";
  }
  std::unreachable();
}

void SetParamField(const ParamField& field, const std::string& text, v1::Params& params) {
  const google::protobuf::Reflection& reflection = *v1::Params::GetReflection();
  const FieldDescriptor* descriptor = field.descriptor;
  switch (descriptor->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return reflection.SetInt32(&params, descriptor,
                                 ParseFieldValue(absl::SimpleAtoi<int32_t>, field, text, "an integer"));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return reflection.SetDouble(&params, descriptor, ParseFieldValue(absl::SimpleAtod, field, text, "a number"));
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.SetBool(&params, descriptor, ParseFieldValue(absl::SimpleAtob, field, text, "true or false"));
    case FieldDescriptor::CPPTYPE_ENUM:
      return reflection.SetEnumValue(&params, descriptor,
                                     ParseEnumValue(*descriptor->enum_type(), "--" + field.flag_name, text));
    case FieldDescriptor::CPPTYPE_STRING:
      return reflection.SetString(&params, descriptor, text);
    default:
      throw std::logic_error(
          std::format("the field {} has the unsupported type {}", descriptor->name(), descriptor->type_name()));
  }
}

}  // namespace stereobp::cli
