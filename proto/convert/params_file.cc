#include "proto/convert/params_file.h"

#include <google/protobuf/util/json_util.h>

#include <format>
#include <sstream>
#include <string>

#include "engine/io/file.h"
#include "stereobp/errors.h"

namespace stereobp::convert {

v1::Params ReadParamsFile(const std::filesystem::path& path) {
  google::protobuf::util::JsonParseOptions options;
  options.case_insensitive_enum_parsing = true;
  v1::Params params;
  const auto status = google::protobuf::util::JsonStringToMessage(io::ReadTextFile(path), &params, options);
  if (status.ok()) return params;
  // The parser's message has the cause on its first line. It may add an excerpt of the input, and a line with a caret.
  std::istringstream lines(status.message().as_string());
  std::string cause;
  std::string excerpt;
  std::getline(std::getline(lines, cause), excerpt);
  if (cause.contains("invalid value")) cause += " (write an enum value in full, as in SCHEDULE_SWEEPS)";
  throw InvalidArgument(std::format("{} is not Params in JSON: {}{}", path.string(), cause,
                                    excerpt.empty() || lines.eof() ? "" : " Near: " + excerpt));
}

CustomPresets ReadPresetDirectory(const std::filesystem::path& directory) {
  CustomPresets presets;
  for (const std::filesystem::path& path : io::ListDirectory(directory)) {
    if (io::GetLowercaseExtension(path) != ".json") continue;
    const v1::Params message = ReadParamsFile(path);
    const std::string name = path.stem().string();
    v1::Params reference;  // How a request would select this preset.
    reference.set_preset(name);
    try {
      if (HasBuiltInPreset(reference) || presets.contains(name)) {
        throw InvalidArgument(std::format("another preset has the name \"{}\"", name));
      }
      presets[name] = ResolveParams(message);
      ResolveParams(reference, presets);  // Rejects a name that no request can use.
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(std::format("{} is not a valid preset: {}", path.string(), error.what()));
    }
  }
  if (presets.empty()) throw InvalidArgument(std::format("{} contains no preset (NAME.json)", directory.string()));
  return presets;
}

}  // namespace stereobp::convert
