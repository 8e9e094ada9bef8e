#include "engine/planes/displets/vehicle_crf.h"

#include "engine/planes/displets/obstacles.h"

namespace stereobp::displets {
namespace {

// The costs of the vehicle label per pixel, relative to the background label.
constexpr float kOutsideCost = 2;
constexpr float kInlierCost = -1;
constexpr float kInFrontCost = 1;
constexpr float kBehindCost = -0.1;  // Also for holes.
constexpr float kBehindMarginCost = 0.5;
constexpr float kRoadCost = 0.5;

inference::PairwiseGraph::Capacity ComputeCrfCapacity(size_t superpixel_count) {
  const size_t edge_count = superpixel_count * planes::BoundaryGraph::kMaxBoundariesPerSuperpixel;
  return {.node_count = superpixel_count,
          .label_count = 2 * superpixel_count,
          .edge_count = edge_count,
          .table_entry_count = 4 * edge_count,
          .message_entry_count = 2 * edge_count};
}

// The disparities of a hull, and of the same hull with a margin for its fitting error.
struct HullBuffers {
  SampleGrid grid;
  alignas(64) GridBuffer exact;
  alignas(64) GridBuffer dilated;
};

float ComputePixelCost(const VehicleCrf::Problem& problem, const HullBuffers& hull, int x, int y) {
  constexpr float kMaxRoadHeightM = 0.15;
  constexpr float kMinWindowHeightM = 0.9;
  constexpr float kMaxInFrontSigmas = 4;
  constexpr float kMaxBehindSigmas = 3;
  constexpr float kMaxBehindMarginSigmas = 5;  // Higher, because the dilated hull is nearer than the vehicle.
  const Observations& observations = problem.observations;
  const SampleGrid& grid = hull.grid;
  const int column = (x - grid.left + grid.step / 2) / grid.step;
  const int row = (y - grid.top + grid.step / 2) / grid.step;
  if (x < grid.left || y < grid.top || column > grid.column_count || row > grid.row_count) return kOutsideCost;
  const int cell = Min(row, grid.row_count - 1) * grid.pitch() + Min(column, grid.column_count - 1);
  if (hull.dilated[cell] == 0) return kOutsideCost;
  const bool is_in_margin = hull.exact[cell] == 0;
  const float behind_cost = is_in_margin ? kBehindMarginCost : kBehindCost;
  const size_t index = observations.GetIndex(x, y);
  const float disparity = observations.GetDisparity(index);
  if (observations.confidence[index] == 0 || disparity <= 0) return behind_cost;
  const float height_m = problem.road.GetHeight(observations.camera.BackprojectPixel(x, y, disparity));
  const float hull_disparity = is_in_margin ? hull.dilated[cell] : hull.exact[cell];
  // The road may be visible through a window, but not through the lower body.
  const bool may_be_window = !is_in_margin && problem.road.GetHeight(observations.camera.BackprojectPixel(
                                                  x, y, hull_disparity)) > kMinWindowHeightM;
  if (std::abs(height_m) < kMaxRoadHeightM && !may_be_window) return kRoadCost;
  const float residual = (disparity - hull_disparity) / observations.ComputeSigma(hull_disparity);
  if (residual > kMaxInFrontSigmas) return kInFrontCost;
  return residual > -(is_in_margin ? kMaxBehindMarginSigmas : kMaxBehindSigmas) ? kInlierCost : behind_cost;
}

// Returns the cost of different labels at a boundary, per unit of its length and of the superpixels' side length.
float ComputePottsWeight(const planes::Boundary& boundary) {
  constexpr float kPottsWeight = 0.3;
  constexpr float kOcclusionRelief = 0.7;
  constexpr float kMinContrastWeight = 0.3;
  constexpr float kEdgeContrast = 20;
  return kPottsWeight * (1 - kOcclusionRelief * boundary.occlusion_fraction) *
         (kMinContrastWeight + kEdgeContrast / (kEdgeContrast + boundary.contrast));
}

}  // namespace

size_t VehicleCrf::EstimateMemoryBytes(int superpixel_count) {
  return inference::PairwiseGraph::ComputeBytes(ComputeCrfCapacity(superpixel_count));
}

std::span<const int> VehicleCrf::LabelSuperpixels(const DispletKernels& kernels, const Problem& problem,
                                                  const Hypothesis& hull, const SampleGrid& grid) {
  constexpr float kMarginM = 0.4;
  constexpr int kIterationCount = 10;
  const std::span<const planes::Superpixel> superpixels = problem.superpixels.items;
  const Observations& observations = problem.observations;
  HullBuffers buffers = {.grid = grid, .exact = {}, .dilated = {}};
  const ShapeTransform transform = hull.ComputeTransform(problem.road);
  kernels.rasterize_hull(*hull.shape, transform, observations.camera, grid, buffers.exact);
  kernels.rasterize_hull(*hull.shape, transform.Dilate(kMarginM), observations.camera, grid, buffers.dilated);

  graph_.Reserve(ComputeCrfCapacity(superpixels.size()));
  graph_.Clear();
  for (size_t i = 0; i < superpixels.size(); ++i) {
    const planes::Samples& samples = superpixels[i].samples;
    float cost = 0;
    for (int j = 0; j < samples.count; ++j) {
      cost += problem.labels[i] != 0 ? kOutsideCost : ComputePixelCost(problem, buffers, samples.x[j], samples.y[j]);
    }
    graph_.GetNodeCosts(graph_.AddNode(2))[1] = cost * samples.pixels_per_sample;
  }
  const auto side_px = static_cast<float>(problem.superpixels.grid.cell_size);
  for (const planes::Boundary& boundary : problem.boundaries) {
    if (problem.labels[boundary.first] != 0 || problem.labels[boundary.second] != 0) continue;
    const std::span<float> costs = graph_.GetEdgeCosts(graph_.AddEdge(boundary.first, boundary.second));
    costs[1] = costs[2] = side_px * boundary.length * ComputePottsWeight(boundary);
  }
  graph_.Solve(kIterationCount);
  return graph_.labels();
}

}  // namespace stereobp::displets
