#include "engine/planes/particle_bp.h"

#include "engine/core/scalar_arithmetic.h"
#include "engine/planes/plane_fit.h"

namespace stereobp::planes {
namespace {

constexpr int kTrwsIterationCount = 6;
constexpr int kMaxNeighborParticleCount = 7;
// The standard deviations of the random perturbations of a plane.
constexpr float kDisparityStddevPx = 0.6F;
constexpr float kSlopeStddev = 0.05F;

inference::PairwiseGraph::Capacity ComputeGraphCapacity(size_t superpixel_count) {
  constexpr size_t kPlaneLabelCount = Particles::kCapacity;
  constexpr size_t kObjectLabelCount = ObjectNode::kMaxDispletCount + 1;
  const size_t boundary_count = superpixel_count * BoundaryGraph::kMaxBoundariesPerSuperpixel;
  return {.node_count = superpixel_count + kMaxObjects,
          .label_count = superpixel_count * kPlaneLabelCount + kMaxObjects * kObjectLabelCount,
          .edge_count = boundary_count + superpixel_count,
          .table_entry_count =
              (boundary_count * kPlaneLabelCount + superpixel_count * kObjectLabelCount) * kPlaneLabelCount,
          .message_entry_count = (boundary_count + superpixel_count) * kPlaneLabelCount};
}

// Returns the displet that `label` activates, if any. The labels are rotated so that label 0 is the current state.
std::optional<int> GetDispletForLabel(const ObjectNode& object, int label) {
  const int state = (object.active_displet.value_or(object.displet_count) + label) % (object.displet_count + 1);
  return state == object.displet_count ? std::nullopt : std::optional(state);
}

// Calls function(i) in parallel for each i in [0, count), in batches that amortize the scheduling overhead.
template <class Function>
void ForEachIndex(ParallelRegion& region, int count, const Function& function) {
  constexpr int kBatchSize = 16;
  region.Run(CeilDiv(count, kBatchSize), [&](int task, int /*thread*/) {
    for (int i = task * kBatchSize; i < Min((task + 1) * kBatchSize, count); ++i) function(i);
  });
}

}  // namespace

size_t ParticleBp::EstimateMemoryBytes(int superpixel_count) {
  return superpixel_count * sizeof(Particles) +
         inference::PairwiseGraph::ComputeBytes(ComputeGraphCapacity(superpixel_count));
}

void ParticleBp::DrawParticles(const Kernels& kernels, const Problem& problem, int iteration, int superpixel_index) {
  const Superpixel& superpixel = problem.superpixels[superpixel_index];
  const Plane& current = superpixel.plane;
  const std::span<const int> neighbors = problem.boundary_graph.GetNeighbors(superpixel_index);
  Particles& particles = particles_[superpixel_index];
  Random random(problem.params.plane_seed, iteration, superpixel_index);

  // Fits to the samples. Including the neighbors' samples determines slopes for which one superpixel is too small.
  FitMoments moments{current, superpixel.center_x, superpixel.center_y};
  kernels.accumulate_moments(superpixel.samples, /*tolerance_px=*/1, moments);
  particles.AddPlane(SolveLeastSquares(moments));
  for (const int neighbor : neighbors) {
    kernels.accumulate_moments(problem.superpixels[neighbor].samples, /*tolerance_px=*/1.5, moments);
  }
  particles.AddPlane(SolveLeastSquares(moments));
  if (const std::optional<Plane> plane = DrawPlane(superpixel.samples, random)) particles.AddPlane(*plane);

  // The neighbors' planes.
  const int neighbor_count = static_cast<int>(neighbors.size());
  const int first_neighbor = neighbor_count == 0 ? 0 : random.DrawIndex(neighbor_count);
  for (int i = 0; i < Min(neighbor_count, kMaxNeighborParticleCount); ++i) {
    particles.AddPlane(problem.superpixels[neighbors[(first_neighbor + i) % neighbor_count]].plane);
  }
  // Planes of the neighbors' neighbors, with which a large surface propagates in half as many iterations.
  for (int i = 0; i < 2 && neighbor_count > 0; ++i) {
    const std::span<const int> second_neighbors =
        problem.boundary_graph.GetNeighbors(neighbors[random.DrawIndex(neighbor_count)]);
    particles.AddPlane(problem.superpixels[second_neighbors[random.DrawIndex(second_neighbors.size())]].plane);
  }
  // Random perturbations of the current plane.
  for (const float scale : {1.0F, 0.3F}) {
    const float disparity = current.GetDisparity(superpixel.center_x, superpixel.center_y) +
                            scale * kDisparityStddevPx * random.DrawNormal();
    const float slope_x = current.slope_x + scale * kSlopeStddev * random.DrawNormal();
    const float slope_y = current.slope_y + scale * kSlopeStddev * random.DrawNormal();
    particles.AddPlane(Plane::MakeThroughPoint(superpixel.center_x, superpixel.center_y, disparity, slope_x, slope_y));
  }
}

// Adds all nodes, and the data and smoothness terms.
void ParticleBp::BuildGraph(const Kernels& kernels, const Problem& problem, ParallelRegion& region) {
  const std::span<const Boundary> boundaries = problem.boundary_graph.boundaries();
  graph_.Reserve(ComputeGraphCapacity(particles_.size()));
  graph_.Clear();
  for (const ObjectNode& object : problem.objects) graph_.AddNode(object.displet_count + 1);
  for (const Particles& particles : particles_) graph_.AddNode(particles.count);
  for (const Boundary& boundary : boundaries) {
    ReportProgress();
    graph_.AddEdge(problem.GetNodeIndex(boundary.first), problem.GetNodeIndex(boundary.second));
  }
  ForEachIndex(region, particles_.size(), [&](int index) {
    const std::span<float> costs = graph_.GetNodeCosts(problem.GetNodeIndex(index));
    const Samples& samples = problem.superpixels[index].samples;
    for (int i = 0; i < particles_[index].count; ++i) {
      costs[i] = kernels.compute_data_cost(problem.pixels, problem.params, samples, particles_[index][i]);
    }
  });
  ForEachIndex(region, boundaries.size(), [&](int edge_index) {
    const Boundary& boundary = boundaries[edge_index];
    kernels.compute_smoothness_costs(problem.params, boundary, particles_[boundary.first], particles_[boundary.second],
                                     graph_.GetEdgeCosts(edge_index));
  });
}

// Adds an object's rewards and its edges. `object_index` is also its node index.
void ParticleBp::AddObjectTerms(const Problem& problem, int object_index) {
  const ObjectNode& object = problem.objects[object_index];
  for (int label = 0; label <= object.displet_count; ++label) {
    if (const std::optional<int> displet = GetDispletForLabel(object, label)) {
      graph_.GetNodeCosts(object_index)[label] = -object.rewards[*displet];
    }
  }
  for (const ObjectNode::Edge& edge : object.edges) {
    const Particles& particles = particles_[edge.superpixel_index];
    const std::span<float> costs =
        graph_.GetEdgeCosts(graph_.AddEdge(object_index, problem.GetNodeIndex(edge.superpixel_index)));
    for (int label = 0; label <= object.displet_count; ++label) {
      const std::optional<int> displet = GetDispletForLabel(object, label);
      for (int i = 0; displet && i < particles.count; ++i) {
        costs[label * particles.count + i] = particles[i] == edge.planes[*displet] ? 0 : edge.penalties[*displet];
      }
    }
  }
}

double ParticleBp::RunIteration(const Problem& problem, int iteration, const HostContext& context) {
  const Kernels& kernels = GetKernels(context.simd_target);
  particles_.assign(problem.superpixels.size(), {});
  for (size_t i = 0; i < particles_.size(); ++i) particles_[i].AddPlane(problem.superpixels[i].plane);
  for (const ObjectNode& object : problem.objects) {
    for (const ObjectNode::Edge& edge : object.edges) {
      for (int i = 0; i < object.displet_count; ++i) particles_[edge.superpixel_index].AddPlane(edge.planes[i]);
    }
  }
  ForEachIndex(context.region, particles_.size(),
               [&](int index) { DrawParticles(kernels, problem, iteration, index); });

  BuildGraph(kernels, problem, context.region);
  for (int i = 0; i < std::ssize(problem.objects); ++i) AddObjectTerms(problem, i);
  const double energy = graph_.Solve(kTrwsIterationCount).energy;

  const std::span<const int> labels = graph_.labels();
  for (size_t i = 0; i < particles_.size(); ++i) {
    problem.superpixels[i].plane = particles_[i][labels[problem.GetNodeIndex(i)]];
  }
  for (size_t i = 0; i < problem.objects.size(); ++i) {
    problem.objects[i].active_displet = GetDispletForLabel(problem.objects[i], labels[i]);
  }
  return energy;
}

}  // namespace stereobp::planes
