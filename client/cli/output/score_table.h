// The table that `stereobp eval` prints: one row per scene and matcher, and finally the means of each matcher.
// docs/evaluation.md defines the columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/eval/dataset.h"
#include "stereobp/matcher.h"

namespace stereobp::cli {

// The output of one matcher on one scene.
struct MatcherOutput {
  std::string matcher_name;
  Image sparse;  // kFloat32, with unreliable pixels unknown.
  Image dense;   // kFloat32, with holes filled.
  DisparityRange range;
  double time_ms = 0;
  std::string invalidation_cause = {};  // A diagnostic's name. Empty unless the frame was invalidated.
};

class ScoreTable {
 public:
  // Prints the header. The errors of the bad-N, mean-px and rms-px columns are multiplied by `error_scale`.
  ScoreTable(const std::vector<SceneFiles>& scenes, const std::vector<double>& bad_thresholds_px, double error_scale,
             bool has_vehicle_column);

  // Prints the row immediately. `vehicle_ground_truth` must be non-null if and only if there is a vehicle column.
  void AddRow(const Scene& scene, const Image* vehicle_ground_truth, const MatcherOutput& output);

  // Prints the means over each dataset, if there are several, and then over all scenes.
  void PrintMeans() const;

 private:
  using Row = std::vector<double>;

  struct SceneRow {
    std::string dataset_name;
    std::string matcher_name;
    Row values;
    bool is_invalidated;
  };

  // An unset `dataset_name` selects all datasets.
  void PrintMeanRows(const std::optional<std::string>& dataset_name) const;
  void PrintRow(const std::string& scene_name, const std::string& matcher_name, const Row& row,
                const std::string& note) const;

  std::vector<double> bad_thresholds_px_;
  double error_scale_;
  size_t scene_column_width_ = std::string_view("scene").size();
  std::vector<std::string> dataset_names_;  // Empty if there is only one dataset.
  std::vector<std::string> matcher_names_;  // In order of first appearance.
  std::vector<SceneRow> rows_;
};

}  // namespace stereobp::cli
