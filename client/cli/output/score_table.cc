#include "client/cli/output/score_table.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <print>

#include "client/cli/output/console.h"

namespace stereobp::cli {
namespace {

std::string FormatMeanLabel(const std::optional<std::string>& dataset_name) {
  return dataset_name ? "mean:" + EscapeControlCharacters(*dataset_name) : "mean";
}

}  // namespace

ScoreTable::ScoreTable(const std::vector<SceneFiles>& scenes, const std::vector<double>& bad_thresholds_px,
                       double error_scale, bool has_vehicle_column)
    : bad_thresholds_px_(bad_thresholds_px), error_scale_(error_scale) {
  for (const SceneFiles& scene : scenes) {
    scene_column_width_ = std::max(scene_column_width_, scene.name.size());
    if (!std::ranges::contains(dataset_names_, scene.dataset_name)) dataset_names_.push_back(scene.dataset_name);
  }
  if (dataset_names_.size() == 1) dataset_names_.clear();
  for (const std::string& name : dataset_names_) {
    scene_column_width_ = std::max(scene_column_width_, FormatMeanLabel(name).size());
  }
  std::print("{:{}} {:8} {:>8} {:>8}", "scene", scene_column_width_, "matcher", "labels", "ms");
  for (const double threshold : bad_thresholds_px) std::print(" {:>8}", std::format("bad-{:g}", threshold));
  std::println(" {:>8} {:>8} {:>8} {:>8} {:>8}{}", "D1", "mean-px", "rms-px", "density", "kept-bad",
               has_vehicle_column ? " vehicles" : "");
}

void ScoreTable::AddRow(const Scene& scene, const Image* vehicle_ground_truth, const MatcherOutput& output) {
  const Image& ground_truth = scene.ground_truth;
  Row row = {static_cast<double>(output.range.count), output.time_ms};
  for (const double threshold_px : bad_thresholds_px_) {
    row.push_back(ComputeBadPercent(output.dense, ground_truth, {.pixels = threshold_px / error_scale_}));
  }
  row.push_back(ComputeBadPercent(output.dense, ground_truth, kKittiD1));
  row.push_back(error_scale_ * ComputeMeanError(output.dense, ground_truth));
  row.push_back(error_scale_ * ComputeRmsError(output.dense, ground_truth));
  row.push_back(ComputeDensityPercent(output.sparse, ground_truth));
  row.push_back(ComputeSparseBadPercent(output.sparse, ground_truth, scene.GetStandardThreshold()));
  if (vehicle_ground_truth != nullptr) {
    row.push_back(ComputeBadPercent(output.dense, *vehicle_ground_truth, scene.GetStandardThreshold()));
  }
  const bool is_invalidated = !output.invalidation_cause.empty();
  PrintRow(EscapeControlCharacters(scene.name), output.matcher_name, row,
           is_invalidated ? "invalidated by " + output.invalidation_cause : "");
  if (!std::ranges::contains(matcher_names_, output.matcher_name)) matcher_names_.push_back(output.matcher_name);
  rows_.push_back({scene.dataset_name, output.matcher_name, std::move(row), is_invalidated});
}

void ScoreTable::PrintMeans() const {
  for (const std::string& dataset_name : dataset_names_) PrintMeanRows(dataset_name);
  PrintMeanRows(std::nullopt);
}

void ScoreTable::PrintMeanRows(const std::optional<std::string>& dataset_name) const {
  for (const std::string& matcher_name : matcher_names_) {
    Row means(rows_.front().values.size());
    Row valid_counts(means.size());
    int scene_count = 0;
    int invalidated_count = 0;
    for (const SceneRow& row : rows_) {
      if (row.matcher_name != matcher_name || (dataset_name && row.dataset_name != *dataset_name)) continue;
      ++scene_count;
      invalidated_count += row.is_invalidated ? 1 : 0;
      for (size_t column = 0; column < means.size(); ++column) {
        // NaN entries, as for a scene without ground truth on its vehicles, are excluded.
        if (std::isnan(row.values[column])) continue;
        means[column] += row.values[column];
        ++valid_counts[column];
      }
    }
    std::ranges::transform(means, valid_counts, means.begin(), std::divides());
    PrintRow(FormatMeanLabel(dataset_name), matcher_name, means,
             invalidated_count > 0 ? std::format("{} of {} invalidated", invalidated_count, scene_count) : "");
  }
}

void ScoreTable::PrintRow(const std::string& scene_name, const std::string& matcher_name, const Row& row,
                          const std::string& note) const {
  std::print("{:{}} {:8}", scene_name, scene_column_width_, matcher_name);
  for (size_t column = 0; column < row.size(); ++column) {
    std::print(" {:>8}", std::isnan(row[column]) ? "-" : std::format("{:.{}f}", row[column], column == 0 ? 0 : 2));
  }
  std::println("{}{}", note.empty() ? "" : "  ", note);
  std::fflush(stdout);
}

}  // namespace stereobp::cli
