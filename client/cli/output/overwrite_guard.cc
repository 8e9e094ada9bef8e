#include "client/cli/output/overwrite_guard.h"

#include <sys/stat.h>

#include <format>
#include <system_error>

#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

namespace fs = std::filesystem;

// Appends `path` to the link-free `base`, and resolves every symbolic link. Unlike fs::weakly_canonical, it follows
// dangling links, and the links that come after a missing directory and "..". `link_count` counts the links followed.
fs::path ResolveLinks(fs::path base, const fs::path& path, int& link_count) {
  constexpr int kMaxLinkCount = 40;  // Linux's limit. Beyond it, the write fails with ELOOP.
  for (const fs::path& component : path) {
    if (component.empty() || component == ".") continue;
    base = component == ".." ? base.parent_path() : base / component;
    std::error_code error;
    const fs::path target = fs::read_symlink(base, error);
    if (!error && ++link_count <= kMaxLinkCount) base = ResolveLinks(base.parent_path(), target, link_count);
  }
  return base;
}

}  // namespace

OverwriteGuard::FileIdentity OverwriteGuard::GetIdentity(const fs::path& path) {
  int link_count = 0;
  const fs::path resolved_path = ResolveLinks({}, fs::absolute(path), link_count);
  fs::path ancestor = resolved_path;
  struct stat status = {};
  while (stat(ancestor.c_str(), &status) != 0 && ancestor.has_relative_path()) ancestor = ancestor.parent_path();
  return {.device = status.st_dev,
          .inode = status.st_ino,
          .missing_components = ancestor == resolved_path ? "" : resolved_path.lexically_relative(ancestor).string()};
}

void OverwriteGuard::AddInputs(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0) continue;
    inputs_.emplace(FileIdentity{.device = status.st_dev, .inode = status.st_ino}, path);
  }
}

bool OverwriteGuard::IsInput(const fs::path& path) const { return inputs_.contains(GetIdentity(path)); }

void OverwriteGuard::CheckOutputs(const std::vector<OutputPath>& outputs) const {
  std::map<FileIdentity, std::string_view> flags_by_identity;
  for (const auto& [flag, path] : outputs) {
    if (path.empty()) continue;
    const FileIdentity identity = GetIdentity(path);
    if (const auto input = inputs_.find(identity); input != inputs_.end()) {
      throw InvalidArgument(std::format("{} would overwrite an input: {} is the same file as {}", flag, path.string(),
                                        input->second.string()));
    }
    if (const auto [entry, is_new] = flags_by_identity.emplace(identity, flag); !is_new) {
      throw InvalidArgument(std::format("{} and {} would both write {}", entry->second, flag, path.string()));
    }
  }
}

}  // namespace stereobp::cli
