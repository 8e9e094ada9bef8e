// Loads shapes from OBJ files: the implementation of ShapeFromObj and ReadShapes in stereobp/objects.h.
#include <algorithm>
#include <cctype>
#include <format>
#include <fstream>
#include <utility>

#include "engine/core/text.h"
#include "engine/planes/displets/hull.h"
#include "engine/planes/displets/obj_reader.h"
#include "stereobp/errors.h"

namespace stereobp {
namespace {

bool HasObjExtension(const std::filesystem::path& path) {
  return std::ranges::equal(path.extension().native(), std::string_view(".obj"), {},
                            [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
}

void CheckMeshSize(size_t byte_count) {
  if (byte_count <= kMaxMeshBytes) return;
  ThrowInvalidValue("OBJ text size", std::format("{} bytes", byte_count), std::format("at most {}", kMaxMeshBytes));
}

// Returns the sorted paths of the OBJ files in `directory` and its subdirectories.
std::vector<std::filesystem::path> ListObjFiles(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> paths;
  for (std::filesystem::recursive_directory_iterator entry(directory); entry != end(entry); ++entry) {
    // Skips hidden entries: macOS adds a "._NAME" per file, and Kubernetes duplicates a volume under "..DATE".
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (HasObjExtension(entry->path()) && !entry->is_directory()) {
      paths.push_back(entry->path());
    }
    if (paths.size() > kMaxMeshes) {
      throw InvalidArgument(
          std::format("mesh directory {} has more than {} *.obj files", directory.string(), kMaxMeshes));
    }
  }
  std::ranges::sort(paths);
  return paths;
}

Shape ReadShape(const std::filesystem::path& path, std::string name) try {
  const size_t byte_count = std::filesystem::file_size(path);
  CheckMeshSize(byte_count);
  std::string text(byte_count, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    throw InvalidArgument("cannot read the file");
  }
  return ShapeFromObj(text, std::move(name));
} catch (const InvalidArgument& error) {
  throw InvalidArgument(std::format("mesh {}: {}", path.string(), error.what()));
}

}  // namespace

Shape ShapeFromObj(std::string_view text, std::string name) {
  CheckMeshSize(text.size());
  return displets::ComputeHull(displets::ParseObj(text), std::move(name));
}

std::vector<Shape> ReadShapes(const std::filesystem::path& directory) try {
  const std::vector<std::filesystem::path> paths = ListObjFiles(directory);
  if (paths.empty()) throw InvalidArgument(std::format("mesh directory {} has no *.obj file", directory.string()));
  std::vector<Shape> shapes;
  shapes.reserve(paths.size());
  for (const auto& path : paths) shapes.push_back(ReadShape(path, path.lexically_relative(directory)));
  return shapes;
} catch (const std::filesystem::filesystem_error& error) {
  throw InvalidArgument(std::format("cannot read meshes from {}: {}", error.path1().string(), error.code().message()));
}

}  // namespace stereobp
