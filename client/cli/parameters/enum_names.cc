#include "client/cli/parameters/enum_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <format>
#include <vector>

#include "engine/core/text.h"

namespace stereobp::cli {

std::string ConvertToKebabCase(const std::string& name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"_", "-"}});
}

std::string GetEnumShortName(const google::protobuf::EnumValueDescriptor& value) {
  std::string prefix;
  for (const char character : value.type()->name()) {
    if (absl::ascii_isupper(character) && !prefix.empty()) prefix += '-';
    prefix += absl::ascii_tolower(character);
  }
  const std::string name = ConvertToKebabCase(value.name());
  return name.starts_with(prefix + "-") ? name.substr(prefix.size() + 1) : name;
}

std::string FormatEnumChoices(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> names;
  for (int i = 0; i < type.value_count(); ++i) {
    if (std::string name = GetEnumShortName(*type.value(i)); name != "unspecified") names.push_back(std::move(name));
  }
  return "{" + absl::StrJoin(names, ",") + "}";
}

int ParseEnumValue(const google::protobuf::EnumDescriptor& type, std::string_view flag, const std::string& text) {
  const std::string name = ConvertToKebabCase(text);
  for (int i = 0; i < type.value_count(); ++i) {
    const google::protobuf::EnumValueDescriptor& value = *type.value(i);
    if (name == GetEnumShortName(value) || name == ConvertToKebabCase(value.name())) return value.number();
  }
  ThrowInvalidValue(flag, std::format("\"{}\"", text), "one of " + FormatEnumChoices(type));
}

}  // namespace stereobp::cli
