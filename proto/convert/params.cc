#include "proto/convert/params.h"

#include <algorithm>
#include <format>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "engine/core/text.h"
#include "stereobp/errors.h"

namespace stereobp::convert {
namespace {

using google::protobuf::FieldDescriptor;

const FieldDescriptor* FindParamField(std::string_view name) {
  const FieldDescriptor* field = v1::Params::descriptor()->FindFieldByName(std::string(name));
  if (field == nullptr) throw std::logic_error("params.proto has no field " + std::string(name));
  return field;
}

// Rejects an undefined value before it is cast, because the engine's enums can be narrower than the message's 32 bits.
int ReadEnumNumber(const v1::Params& message, const FieldDescriptor* field) {
  const int number = v1::Params::GetReflection()->GetEnumValue(message, field);
  const google::protobuf::EnumDescriptor* type = field->enum_type();
  if (type->FindValueByNumber(number) != nullptr) return number;
  std::string rule = "one of:";
  for (int i = 0; i < type->value_count(); ++i) rule.append(" ").append(type->value(i)->name());
  ThrowInvalidValue("params." + field->name(), std::to_string(number), rule);
}

template <class T>
T ReadParam(const v1::Params& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection* reflection = v1::Params::GetReflection();
  if constexpr (std::is_same_v<T, bool>) {
    return reflection->GetBool(message, field);
  } else if constexpr (std::is_same_v<T, double>) {
    return reflection->GetDouble(message, field);
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(ReadEnumNumber(message, field));
  } else {
    return reflection->GetInt32(message, field);
  }
}

template <class T>
void WriteParam(const T& value, const FieldDescriptor* field, v1::Params& message) {
  const google::protobuf::Reflection* reflection = v1::Params::GetReflection();
  if constexpr (std::is_same_v<T, bool>) {
    reflection->SetBool(&message, field, value);
  } else if constexpr (std::is_same_v<T, double>) {
    reflection->SetDouble(&message, field, value);
  } else if constexpr (std::is_enum_v<T>) {
    reflection->SetEnumValue(&message, field, static_cast<int>(value));
  } else if constexpr (std::is_same_v<T, std::optional<int>>) {
    if (value) reflection->SetInt32(&message, field, *value);
  } else {
    reflection->SetInt32(&message, field, value);
  }
}

Params FindPreset(const std::string& name, const CustomPresets& custom_presets) {
  if (const auto found = custom_presets.find(name); found != custom_presets.end()) return found->second;
  try {
    return PresetParams(name);
  } catch (const InvalidArgument& error) {
    std::string text = error.what();  // It ends with the list of built-in presets.
    for (const auto& preset : custom_presets) text.append(" ").append(preset.first);
    throw InvalidArgument(text);
  }
}

}  // namespace

bool HasBuiltInPreset(const v1::Params& message) {
  return message.preset().empty() || std::ranges::find(Presets(), message.preset(), &Preset::name) != Presets().end();
}

Params ResolveParams(const v1::Params& message, const CustomPresets& custom_presets) {
  // The error for an unknown preset quotes a prefix of its name. Truncating a multibyte character there would produce a
  // status that is not valid UTF-8, which clients cannot parse.
  const std::string& preset = message.preset();
  if (const auto invalid_byte = std::ranges::find_if(preset, [](unsigned char c) { return c < ' ' || c > '~'; });
      invalid_byte != preset.end()) {
    ThrowInvalidValue("params.preset",
                      std::format("a string with the byte {:#04x}", static_cast<unsigned char>(*invalid_byte)),
                      "a preset name, in printable ASCII");
  }
  Params params = FindPreset(preset, custom_presets);
  const bool preset_is_banded = params.schedule == Schedule::kBanded;
  ForEachParam(params, [&]<class T>(std::string_view name, T& value, const ParamAttributes&) {
    const FieldDescriptor* field = FindParamField(name);
    if (v1::Params::GetReflection()->HasField(message, field)) value = ReadParam<T>(message, field);
  });
  Validate(params);
  // A banded preset has a single iteration, after which these schedules give a disparity map that is mostly wrong.
  if (preset_is_banded && !message.has_iterations() &&
      (params.schedule == Schedule::kCheckerboard || params.schedule == Schedule::kSynchronous)) {
    throw InvalidArgument(
        std::format("params.iterations is unset, but params.schedule {} propagates messages only one pixel per "
                    "iteration: set it (for example to 7, with params.levels 5), or use the preset \"classic\"",
                    v1::Schedule_Name(message.schedule())));
  }
  return params;
}

v1::Params ToMessage(const Params& params) {
  v1::Params message;
  ForEachParam(params, [&](std::string_view name, const auto& value, const ParamAttributes&) {
    WriteParam(value, FindParamField(name), message);
  });
  return message;
}

}  // namespace stereobp::convert
