// Splits a dataset by location into a validation part, on which parameter values are chosen, and a test part, which is
// only reported. Scenes of one location resemble each other, so a split by scene would underestimate the error on new
// locations. docs/evaluation.md describes the rules.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace stereobp::cli {

enum class SplitPart : uint8_t { kValidation, kTest };

// One line of a split file: the scenes of one location.
struct LocationRule {
  std::optional<SplitPart> part;            // Unset: SplitScenes selects it.
  std::vector<std::string> scene_patterns;  // Shell wildcard patterns, which are matched without case.

  [[nodiscard]] bool MatchesScene(const std::string& scene_name) const;
};

// Each line is `validation`, `test` or `auto`, followed by scene patterns; `#` starts a comment. Throws
// InvalidArgument, with the line number, for any other line.
std::vector<LocationRule> ReadSplitFile(const std::filesystem::path& path);

struct Split {
  std::vector<SplitPart> parts;  // One per scene.
  // Some scenes had no distinct locations, and were divided into the first and the second half in name order.
  bool is_split_by_order = false;
};

// `scene_names` are those of one dataset. A scene belongs to the first rule that matches it; otherwise its location is
// derived from its name. The result does not depend on the order of `scene_names`.
Split SplitScenes(std::span<const std::string> scene_names, std::span<const LocationRule> rules);

}  // namespace stereobp::cli
