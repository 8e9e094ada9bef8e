// Prevents an output from overwriting an input or another output. Paths are compared by file identity, so the check
// handles symbolic links, hard links, bind mounts, and ".." after a directory that the write would create.
#pragma once

#include <sys/types.h>

#include <compare>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace stereobp::cli {

struct OutputPath {
  std::string_view flag;  // For error messages.
  std::filesystem::path path;
};

class OverwriteGuard {
 public:
  // Adds files or directories. Ignores paths that are empty or do not exist.
  void AddInputs(const std::vector<std::filesystem::path>& paths);

  [[nodiscard]] bool IsInput(const std::filesystem::path& path) const;

  // Throws InvalidArgument if an output is an input, or if two outputs are the same file. Ignores empty paths.
  void CheckOutputs(const std::vector<OutputPath>& outputs) const;

 private:
  // The nearest existing ancestor of a path, which may be the file itself, and the path relative to that ancestor.
  struct FileIdentity {
    dev_t device = 0;
    ino_t inode = 0;
    std::string missing_components = {};

    auto operator<=>(const FileIdentity&) const = default;
  };

  // Returns the identity of the file that `path` denotes once its missing directories have been created.
  static FileIdentity GetIdentity(const std::filesystem::path& path);

  std::map<FileIdentity, std::filesystem::path> inputs_;
};

}  // namespace stereobp::cli
