// Describes the fields of the Params message for the command line, by joining their comments in params.proto with their
// attributes from ForEachParam. The flags, their help text and the parameter reference are generated from this, so a
// new parameter needs no code in the command.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stereobp/params.h"
#include "stereobp/v1/params.pb.h"

namespace stereobp::cli {

struct ParamField {
  const google::protobuf::FieldDescriptor* descriptor = nullptr;
  std::string flag_name;    // The field name with dashes, such as "num-disparities".
  std::string description;  // The field's comment in params.proto.
  std::string value_name;   // Such as "INT" or "{banded,sweeps}"; empty for a bool.
  ParamAttributes attributes = {};

  [[nodiscard]] bool is_bool() const { return descriptor->type() == google::protobuf::FieldDescriptor::TYPE_BOOL; }
};

// Returns one entry per parameter of ForEachParam, ordered by group. `preset` is not among them.
std::vector<ParamField> ListParamFields();

// Returns the entry of the `preset` field, whose `attributes` are not meaningful.
ParamField GetPresetField();

std::string_view GetGroupTitle(ParamGroup group);

// Parses `text` into the field of `params`. Throws InvalidArgument if it is not a value of the field's type.
void SetParamField(const ParamField& field, const std::string& text, v1::Params& params);

}  // namespace stereobp::cli
