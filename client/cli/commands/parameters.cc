// `stereobp presets` and `stereobp parameters`: print the built-in parameter values as JSON and as a Markdown
// reference.
#include <print>
#include <utility>

#include "client/cli/commands/commands.h"
#include "client/cli/messages.h"
#include "client/cli/parameters/reference.h"
#include "proto/convert/params.h"

namespace stereobp::cli {
namespace {

std::string FormatPresetJson(std::string_view name) {
  v1::Params params = convert::ToMessage(PresetParams(name));
  params.set_preset(std::string(name));
  return FormatJson(params);
}

}  // namespace

int RunPresets(const std::string& name) {
  if (!name.empty()) {
    std::println("{}", FormatPresetJson(name));
    return 0;
  }
  const char* separator = "[";
  for (const Preset& preset : Presets()) {
    std::print("{}{}", std::exchange(separator, ", "), FormatPresetJson(preset.name));
  }
  std::println("]");
  return 0;
}

int RunParameters() {
  std::print("{}", FormatParameterReference());
  return 0;
}

}  // namespace stereobp::cli
