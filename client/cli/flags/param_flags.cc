#include "client/cli/flags/param_flags.h"

#include <format>

#include "proto/convert/params_file.h"
#include "stereobp/errors.h"

namespace stereobp::cli {

void ParamFlags::AddFlags(CLI::App& app) {
  BeginSection(app, "Parameters");
  AddFieldFlag(app, GetPresetField());
  app.add_option("--params", file_path_,
                 "Parameters as JSON, in the format of `stereobp presets NAME`. Flags override the file")
      ->type_name("FILE");
  for (const ParamField& field : ListParamFields()) {
    const std::string_view title = GetGroupTitle(field.attributes.group);
    BeginSection(app, title);
    if (field.attributes.group != ParamGroup::kRange) advanced_sections_.emplace(title);
    AddFieldFlag(app, field);
  }
}

void ParamFlags::AddFieldFlag(CLI::App& app, const ParamField& field) {
  if (field.is_bool()) {
    const auto set_bool = [this, field](int64_t count) {
      SetParamField(field, count > 0 ? "true" : "false", overrides_);
    };
    app.add_flag_function(std::format("--{0},!--no-{0}", field.flag_name), set_bool, field.description);
  } else {
    const auto set_value = [this, field](const std::string& text) { SetParamField(field, text, overrides_); };
    app.add_option_function<std::string>("--" + field.flag_name, set_value, field.description)
        ->type_name(field.value_name);
  }
}

v1::Params ParamFlags::LoadParams() const {
  v1::Params params = file_path_.empty() ? v1::Params() : convert::ReadParamsFile(file_path_);
  if (!params.preset().empty() && !overrides_.preset().empty() && params.preset() != overrides_.preset()) {
    throw InvalidArgument(
        std::format(R"(--preset is "{}", but {} has the preset "{}" and would override its values; pass only one)",
                    overrides_.preset(), file_path_.string(), params.preset()));
  }
  params.MergeFrom(overrides_);
  return params;
}

}  // namespace stereobp::cli
