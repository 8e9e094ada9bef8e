#include "tests/support/reference/refinement_network.h"

#include <utility>

#include "engine/networks/refinement/candidate_selection.h"
#include "engine/networks/refinement/snapshot.h"

namespace stereobp::reference {
namespace {

using refinement::kNodeSide;
using refinement::kTensors;

template <class Visitor>
void VisitImage(const IntImage& image, const Visitor& visit) {
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) visit(x, y);
  }
}

// Returns the totals of the nodes of one line. pass(moments, i, offset) crosses the link between nodes i - 1 and i.
template <class Totals, class Pass>
std::vector<Totals> FilterLine(const std::vector<refinement::RowMoments>& own, const Pass& pass) {
  const int count = static_cast<int>(own.size());
  std::vector<Totals> totals(count);
  for (int i = 0; i < count; ++i) {
    totals[i] = refinement::AddMoments(i == 0 ? Totals{} : pass(totals[i - 1], i, -1.0F), own[i]);
  }
  Totals incoming{};
  for (int i = count - 1; i >= 0; --i) {
    totals[i] = refinement::AddMoments(totals[i], incoming);
    incoming = pass(refinement::AddMoments(incoming, own[i]), i, 1.0F);
  }
  return totals;
}

}  // namespace

int32_t RefinementNetwork::GetQuad(int tensor, int quad, int x, int y) const {
  const auto get_channel = [&](int index) { return tensors_[tensor][4 * quad + index](x, y); };
  return refinement::MakeQuad(get_channel(0), get_channel(1), get_channel(2), get_channel(3));
}

void RefinementNetwork::SetQuads(int tensor, int first_quad, int x, int y, std::array<int32_t, 2> quads) {
  for (int i = 0; i < 8; ++i) tensors_[tensor][4 * first_quad + i](x, y) = refinement::GetChannel(quads[i / 4], i % 4);
}

void RefinementNetwork::ComputeNodeFeatures(const LevelPlan& level, const IntImage& guide, const Solution& solution) {
  means_ = planes_ = IntImage(CeilDiv(level.width, kNodeSide), CeilDiv(level.height, kNodeSide));
  for (const int tensor : {refinement::kNodeFeatures, refinement::kPlaneFeatures}) {
    tensors_[tensor].assign(kTensors[tensor].channel_count, means_);
  }
  VisitImage(means_, [&](int node_x, int node_y) {
    const auto get_pixel = [&](int index) {
      const int x = node_x * kNodeSide + index % kNodeSide;
      const int y = node_y * kNodeSide + index / kNodeSide;
      return refinement::NodeStatistics::MakeForPixel(solution.map(x, y), solution.best(x, y), solution.margin(x, y),
                                                      guide(x, y), guide(x + 1, y), guide(x, y + 1));
    };
    refinement::NodeStatistics node = get_pixel(0);
    for (int i = 1; i < kNodeSide * kNodeSide; ++i) node.Merge(get_pixel(i));
    const CorrelationSums sums{solution.block_products(node_x, node_y), solution.block_energies(node_x, node_y)};
    SetQuads(refinement::kNodeFeatures, 0, node_x, node_y, ComputeLocalFeatures(node, sums));
    means_(node_x, node_y) = MakeNodeMeans(node);
  });
  VisitImage(means_, [&](int x, int y) {
    const auto get_means = [&](int dx, int dy) { return std::as_const(means_)(x + dx, y + dy); };
    SetQuads(refinement::kNodeFeatures, 2, x, y,
             refinement::ComputeNeighborFeatures(get_means, x, level.min_disparity));
  });
}

void RefinementNetwork::ComputeTensors(int first_tensor, int last_tensor) {
  for (int tensor = first_tensor; tensor <= last_tensor; ++tensor) {
    const refinement::TensorSpec& spec = kTensors[tensor];
    const int radius = spec.kernel_size / 2;
    const IntImage target(spec.GetExtent(means_.width), spec.GetExtent(means_.height));
    Channels inputs;
    for (const refinement::Tensor source : spec.sources) {
      if (source == refinement::kNoTensor) continue;
      const int scale_change = kTensors[source].scale - spec.scale;
      for (int part = 0; part < (scale_change < 0 ? 4 : 1); ++part) {
        for (const IntImage& channel : tensors_[source]) {
          IntImage& input = inputs.emplace_back(target.width + 2 * radius, target.height + 2 * radius);
          VisitImage(target, [&](int x, int y) {
            const int source_x = scale_change < 0 ? 2 * x + part % 2 : x >> scale_change;
            const int source_y = scale_change < 0 ? 2 * y + part / 2 : y >> scale_change;
            if (channel.Contains(source_x, source_y)) input(x + radius, y + radius) = channel(source_x, source_y);
          });
        }
      }
    }
    tensors_[tensor] = Convolve(refinement::GetRefinementNetwork(), refinement::GetLayerIndex(tensor), inputs, false);
  }
}

void RefinementNetwork::FitPlanes(const LevelPlan& level) {
  const auto get_controls = [&](int x, int y) { return GetQuad(refinement::kFilterControls, 0, x, y); };
  std::vector<std::vector<refinement::RowMoments>> columns(means_.width);
  for (int y = 0; y < means_.height; ++y) {
    std::vector<refinement::RowMoments> samples(means_.width);
    for (int x = 0; x < means_.width; ++x) samples[x] = refinement::MakeSampleMoments(get_controls(x, y), means_(x, y));
    const auto totals = FilterLine<refinement::RowMoments>(samples, [&](const auto& moments, int x, float offset) {
      return refinement::PassAlongRow(moments, refinement::GetRowAffinity(get_controls(x, y)), offset);
    });
    for (int x = 0; x < means_.width; ++x) columns[x].push_back(totals[x]);
  }
  for (int x = 0; x < means_.width; ++x) {
    const auto totals = FilterLine<refinement::Moments>(columns[x], [&](const auto& moments, int y, float offset) {
      return refinement::PassAlongColumn(moments, refinement::GetColumnAffinity(get_controls(x, y)), offset);
    });
    for (int y = 0; y < means_.height; ++y) {
      const refinement::PlaneFit fit =
          refinement::FitPlane(totals[y], get_controls(x, y), means_(x, y), refinement::GetMaxValue(level));
      planes_(x, y) = fit.plane;
      SetQuads(refinement::kPlaneFeatures, 0, x, y, fit.features);
    }
  }
}

void RefinementNetwork::SelectCandidates(const FramePlan& plan, const IntImage& guide, Solution& solution) const {
  VisitImage(guide, [&](int x, int y) {
    refinement::Selection selection(solution.map(x, y), guide(x, y));
    for (int i = 0; i < 4; ++i) {
      const int node_x = refinement::GetFirstNode(x) + i % 2;
      const int node_y = refinement::GetFirstNode(y) + i / 2;
      selection.ConsiderPlane(refinement::MakePlaneCandidate(planes_(node_x, node_y), means_(node_x, node_y),
                                                             GetQuad(refinement::kScoreControls, 0, node_x, node_y)),
                              refinement::Narrow(2 * (x - node_x * kNodeSide) - (kNodeSide - 1)),
                              refinement::Narrow(2 * (y - node_y * kNodeSide) - (kNodeSide - 1)));
    }
    const refinement::Selection::Result result = selection.Finish(
        refinement::MakeSolverControls(GetQuad(refinement::kScoreControls, 1, x / kNodeSide, y / kNodeSide)),
        solution.margin(x, y), refinement::MakeSelectionRule(plan));
    solution.map(x, y) = result.cell;
    solution.margin(x, y) = result.margin;
  });
}

void RefinementNetwork::RunStage(Stage stage, const FramePlan& plan, const IntImage& guide, Solution& solution) {
  if (stage == Stage::kNodeFeatures) ComputeNodeFeatures(plan.levels[0], guide, solution);
  if (stage == Stage::kUNet) ComputeTensors(refinement::kEncoded0, refinement::kFilterControls);
  if (stage == Stage::kPlaneFilter) FitPlanes(plan.levels[0]);
  if (stage == Stage::kScoring) ComputeTensors(refinement::kScoreHidden, refinement::kScoreControls);
  if (stage == Stage::kSelection) SelectCandidates(plan, guide, solution);
}

Snapshot RefinementNetwork::TakeSnapshot(Stage stage) const {
  Snapshot snapshot{{stage, 0}, {}};
  for (const IntImage& channel : tensors_[refinement::GetOutputTensor(stage)])
    snapshot.values.append_range(channel.values);
  if (stage != Stage::kNodeFeatures && stage != Stage::kPlaneFilter) return snapshot;
  for (const int shift : {0, 16}) {
    for (const int word : (stage == Stage::kNodeFeatures ? means_ : planes_).values)
      snapshot.values.push_back(word >> shift);
  }
  return snapshot;
}

}  // namespace stereobp::reference
