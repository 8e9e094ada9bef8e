// Reads parameter files, which hold a Params message in protobuf's JSON form.
#pragma once

#include <filesystem>

#include "proto/convert/params.h"

namespace stereobp::convert {

// Throws an exception that names `path` if the file is unreadable or malformed.
v1::Params ReadParamsFile(const std::filesystem::path& path);

// Reads each NAME.json in `directory` as the preset NAME. A file may extend a built-in preset, but must not have the
// name of one. Throws InvalidArgument for an invalid preset, or if there is none.
CustomPresets ReadPresetDirectory(const std::filesystem::path& directory);

}  // namespace stereobp::convert
