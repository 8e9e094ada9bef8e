// The command-line spelling of protobuf enum values: kebab case, without the prefix that repeats the enum's name. For
// example, DATA_COST_SQUARED_DIFFERENCE is "squared-difference".
#pragma once

#include <google/protobuf/descriptor.h>

#include <string>
#include <string_view>

namespace stereobp::cli {

// Converts to lowercase and replaces underscores with dashes.
std::string ConvertToKebabCase(const std::string& name);

std::string GetEnumShortName(const google::protobuf::EnumValueDescriptor& value);

// Returns the short names of all values except UNSPECIFIED, as in "{banded,sweeps}".
std::string FormatEnumChoices(const google::protobuf::EnumDescriptor& type);

// Returns the number of the value whose short or full name is `text`, in any case. Otherwise throws InvalidArgument,
// naming `flag` and the choices.
int ParseEnumValue(const google::protobuf::EnumDescriptor& type, std::string_view flag, const std::string& text);

}  // namespace stereobp::cli
