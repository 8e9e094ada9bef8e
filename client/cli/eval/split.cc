#include "client/cli/eval/split.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <sstream>
#include <utility>

#include "engine/core/text.h"
#include "engine/io/file.h"

namespace stereobp::cli {
namespace {

constexpr char kDigitsAndSeparators[] = "0123456789_-. ";

struct Location {
  std::optional<SplitPart> part = {};
  std::vector<size_t> scene_indices = {};
};

// Returns the name in lowercase, without Middlebury's rectification suffix and without a final number, which may be
// followed by one letter as in ETH3D. The result is empty if the name has no letter.
std::string RemoveSceneSuffix(std::string name) {
  for (char& character : name) character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  if (name.find_first_not_of(kDigitsAndSeparators) == std::string::npos) return "";
  for (const std::string_view suffix : {"-perfect", "-imperfect"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  if (name.size() >= 2 && std::isdigit(static_cast<unsigned char>(name[name.size() - 2])) != 0) name.pop_back();
  name.resize(name.find_last_not_of("0123456789") + 1);
  name.resize(name.find_last_not_of("_-. ") + 1);
  return name;
}

// Returns the shortest of `stems` that `stem` extends by one letter (MotorcycleE) or by a word (cones_half).
std::string FindBaseStem(const std::string& stem, const std::set<std::string>& stems) {
  const auto is_base = [&](const std::string& base) {
    if (base.empty() || stem.size() <= base.size() || !stem.starts_with(base)) return false;
    const auto next = static_cast<unsigned char>(stem[base.size()]);
    return stem.size() == base.size() + 1 ? std::isalpha(next) != 0 : next == '_' || next == '-';
  };
  const auto base = std::ranges::find_if(stems, is_base);
  return base == stems.end() ? stem : FindBaseStem(*base, stems);
}

// Assigns each location without a part, largest first, to the part that has fewer scenes.
std::vector<SplitPart> AssignParts(std::vector<Location> locations, size_t scene_count) {
  std::ranges::stable_sort(locations, std::greater(), [](const Location& location) {
    return std::pair(location.part.has_value(), location.scene_indices.size());
  });
  std::vector<SplitPart> parts(scene_count);
  std::array<size_t, 2> part_sizes = {};
  for (const Location& location : locations) {
    const SplitPart part =
        location.part.value_or(part_sizes[0] <= part_sizes[1] ? SplitPart::kValidation : SplitPart::kTest);
    part_sizes[std::to_underlying(part)] += location.scene_indices.size();
    for (const size_t index : location.scene_indices) parts[index] = part;
  }
  return parts;
}

}  // namespace

bool LocationRule::MatchesScene(const std::string& scene_name) const {
  return std::ranges::any_of(scene_patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), scene_name.c_str(), FNM_CASEFOLD) == 0;
  });
}

std::vector<LocationRule> ReadSplitFile(const std::filesystem::path& path) {
  std::vector<LocationRule> rules;
  std::istringstream lines(io::ReadTextFile(path));
  int line_number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++line_number;
    std::istringstream words(line.substr(0, line.find('#')));
    std::string part_name;
    if (!(words >> part_name)) continue;
    LocationRule rule = {.part = {}, .scene_patterns = {std::istream_iterator<std::string>(words), {}}};
    if (part_name == "validation") rule.part = SplitPart::kValidation;
    if (part_name == "test") rule.part = SplitPart::kTest;
    if ((!rule.part && part_name != "auto") || rule.scene_patterns.empty()) {
      ThrowInvalidValue(std::format("line {} of {}", line_number, path.string()), std::format("{:?}", line),
                        "validation, test or auto, followed by the scene names of one location");
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

Split SplitScenes(std::span<const std::string> scene_names, std::span<const LocationRule> rules) {
  std::set<std::string> stems;
  for (const std::string& name : scene_names) stems.insert(RemoveSceneSuffix(name));

  std::vector<Location> locations;
  for (const LocationRule& rule : rules) locations.push_back({.part = rule.part});
  std::map<std::string, std::vector<size_t>> indices_by_stem;
  for (size_t i = 0; i < scene_names.size(); ++i) {
    const auto rule =
        std::ranges::find_if(rules, [&](const LocationRule& other) { return other.MatchesScene(scene_names[i]); });
    (rule != rules.end() ? locations[rule - rules.begin()].scene_indices
                         : indices_by_stem[FindBaseStem(RemoveSceneSuffix(scene_names[i]), stems)])
        .push_back(i);
  }

  bool is_split_by_order = false;
  for (auto& [stem, indices] : indices_by_stem) {
    if (indices.size() < 2 || (!stem.empty() && indices.size() < scene_names.size())) {
      locations.push_back({.scene_indices = indices});
      continue;
    }
    // A single cut in a sequence divides at most one location. The length comes first, so that 9 precedes 10.
    std::ranges::sort(indices, {}, [&](size_t i) { return std::pair(scene_names[i].size(), scene_names[i]); });
    const auto middle = indices.end() - std::ssize(indices) / 2;
    locations.push_back({SplitPart::kValidation, {indices.begin(), middle}});
    locations.push_back({SplitPart::kTest, {middle, indices.end()}});
    is_split_by_order = true;
  }
  return {.parts = AssignParts(std::move(locations), scene_names.size()), .is_split_by_order = is_split_by_order};
}

}  // namespace stereobp::cli
