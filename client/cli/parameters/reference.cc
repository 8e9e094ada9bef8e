#include "client/cli/parameters/reference.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <format>
#include <ranges>
#include <vector>

#include "client/cli/parameters/enum_names.h"
#include "client/cli/parameters/param_fields.h"
#include "client/cli/parameters/proto_comments.h"
#include "proto/convert/params.h"

namespace stereobp::cli {
namespace {

constexpr char kReferenceIntroduction[] = R"(# Parameters

`stereobp parameters > docs/parameters.md` generates this page from the comments in `proto/stereobp/v1/params.proto` and
from the engine's parameter list and presets, so edit those instead. Set a parameter with its flag
(`--num-disparities 128`), in a JSON file passed to `--params` (`{"num_disparities": 128}`), or in a request
(`params.num_disparities`); flags override the file, and all three override the preset.
)";

std::string EscapeMarkdown(const std::string& text) {
  return absl::StrReplaceAll(text, {{"|", "\\|"}, {"*", "\\*"}, {"<", "\\<"}});
}

// Avoids exponents for the magnitudes that parameters have.
std::string FormatDecimal(double value) { return std::format("{:.10g}", value); }

// Returns the field's value in `preset`, spelled as on the command line.
std::string FormatPresetValue(const ParamField& field, const Preset& preset) {
  using google::protobuf::FieldDescriptor;
  const v1::Params message = convert::ToMessage(preset.params);
  const google::protobuf::Reflection& reflection = *v1::Params::GetReflection();
  if (!reflection.HasField(message, field.descriptor)) return "unset";
  switch (field.descriptor->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.GetBool(message, field.descriptor) ? "true" : "false";
    case FieldDescriptor::CPPTYPE_ENUM:
      return GetEnumShortName(*reflection.GetEnum(message, field.descriptor));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return FormatDecimal(reflection.GetDouble(message, field.descriptor));
    default:
      return std::to_string(reflection.GetInt32(message, field.descriptor));
  }
}

bool DiffersFromDefault(const ParamField& field, const Preset& preset) {
  return FormatPresetValue(field, preset) != FormatPresetValue(field, Presets().front());
}

std::string FormatPresetSection(const std::vector<ParamField>& fields) {
  std::string section = std::format(
      "\n## Presets\n\n"
      "Select a preset with `--preset NAME` or the `preset` field; `stereobp presets NAME` prints all of its values as "
      "JSON.\n\n"
      "| Preset | Differences from `{}` |\n|---|---|\n",
      Presets().front().name);
  for (const Preset& preset : Presets()) {
    std::vector<std::string> differences;
    for (const ParamField& field : fields) {
      if (!DiffersFromDefault(field, preset)) continue;
      differences.push_back(std::format("`{}` {}", field.descriptor->name(), FormatPresetValue(field, preset)));
    }
    const bool is_default = &preset == &Presets().front();
    section += std::format("| `{}` | {} |\n", preset.name,
                           is_default ? "None; this is the default preset" : absl::StrJoin(differences, ", "));
  }
  return section;
}

std::string FormatValidValues(const ParamField& field) {
  if (const auto* type = field.descriptor->enum_type()) {
    return std::format("[{}](#{})", type->name(), absl::AsciiStrToLower(type->name()));
  }
  if (field.is_bool()) return "true, false";
  return std::format("{} to {}", FormatDecimal(field.attributes.low), FormatDecimal(field.attributes.high));
}

// Returns the default preset's value, followed by each preset whose value differs from it.
std::string FormatDefaults(const ParamField& field) {
  std::string cell = FormatPresetValue(field, Presets().front());
  for (const Preset& preset : Presets()) {
    if (DiffersFromDefault(field, preset)) {
      cell += std::format("<br>`{}`: {}", preset.name, FormatPresetValue(field, preset));
    }
  }
  return cell;
}

std::string FormatGroupSections(const std::vector<ParamField>& fields) {
  const auto in_same_group = [](const ParamField& a, const ParamField& b) {
    return a.attributes.group == b.attributes.group;
  };
  std::string sections;
  for (const auto& group : fields | std::views::chunk_by(in_same_group)) {
    sections += std::format("\n## {}\n\n| Name and flag | Values | Default | Description |\n|---|---|---|---|\n",
                            GetGroupTitle(group.front().attributes.group));
    for (const ParamField& field : group) {
      sections += std::format("| `{}`<br>`--{}{}` | {} | {} | {} |\n", field.descriptor->name(),
                              field.is_bool() ? "[no-]" : "", field.flag_name, FormatValidValues(field),
                              FormatDefaults(field), EscapeMarkdown(field.description));
    }
  }
  return sections;
}

std::string FormatEnumSections() {
  std::string sections =
      "\n## Enum values\n\nFlags accept either name of a value. JSON files and requests use the full name.\n";
  const google::protobuf::FileDescriptor& file = *v1::Params::descriptor()->file();
  for (int type_index = 0; type_index < file.enum_type_count(); ++type_index) {
    const google::protobuf::EnumDescriptor& type = *file.enum_type(type_index);
    sections += std::format("\n### {}\n\n{}\n\n| Short name | Full name | Description |\n|---|---|---|\n", type.name(),
                            EscapeMarkdown(GetComment(type)));
    for (int value_index = 0; value_index < type.value_count(); ++value_index) {
      const google::protobuf::EnumValueDescriptor& value = *type.value(value_index);
      if (value.number() == 0) continue;  // UNSPECIFIED is equivalent to not setting the field.
      sections += std::format("| `{}` | `{}` | {} |\n", GetEnumShortName(value), value.name(),
                              EscapeMarkdown(GetComment(value)));
    }
  }
  return sections;
}

}  // namespace

std::string FormatParameterReference() {
  const std::vector<ParamField> fields = ListParamFields();
  const std::string conventions = std::format(
      "\n## Conventions\n\n{}\n\nThe Default column gives the value in `{}`, followed by each preset that differs.\n",
      EscapeMarkdown(GetCommentDetails(*v1::Params::descriptor())), Presets().front().name);
  return kReferenceIntroduction + FormatPresetSection(fields) + conventions + FormatGroupSections(fields) +
         FormatEnumSections();
}

}  // namespace stereobp::cli
