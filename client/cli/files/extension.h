// Validates output paths, whose extension selects the file format.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace stereobp::cli {

// Throws InvalidArgument, naming `flag` and `path`, unless the lowercase extension of `path` is one of `extensions`.
void CheckExtension(std::string_view flag, const std::filesystem::path& path,
                    std::initializer_list<std::string_view> extensions);

}  // namespace stereobp::cli
