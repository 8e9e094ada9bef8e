// Max-product particle belief propagation, which minimizes the energy of energy.h over the superpixels' continuous
// planes and the objects' discrete displet states.
//
// Each iteration draws a few candidate planes (particles) per superpixel, and TRW-S selects among them. The current
// plane is always a candidate, so the energy never increases.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "engine/inference/pairwise_graph.h"
#include "engine/planes/boundaries.h"
#include "engine/planes/kernels.h"
#include "engine/planes/particles.h"

namespace stereobp::planes {

// The graph node of one object. It selects at most one of the object's displets. A displet is a hypothesis for the
// object's shape, expressed as one plane per superpixel of the object.
struct ObjectNode {
  static constexpr int kMaxDispletCount = 3;

  // An edge to one of the object's superpixels. The arrays are indexed by displet.
  struct Edge {
    int superpixel_index = 0;
    std::array<Plane, kMaxDispletCount> planes = {};
    // Added to the energy if the displet is active and the superpixel has a different plane.
    std::array<float, kMaxDispletCount> penalties = {};
  };

  int displet_count = 0;
  std::array<float, kMaxDispletCount> rewards = {};  // Subtracted from the energy if the displet is active.
  std::span<Edge> edges;
  std::optional<int> active_displet = {};
};

class ParticleBp {
 public:
  struct Problem {
    const PixelData& pixels;
    const Params& params;
    const BoundaryGraph& boundary_graph;
    std::span<Superpixel> superpixels;
    std::span<ObjectNode> objects = {};  // At most kMaxObjects. A superpixel has an edge to at most one of them.

    // TRW-S selects labels in node order. The objects come first, so the superpixels are conditioned on their states.
    [[nodiscard]] int GetNodeIndex(int superpixel_index) const {
      return static_cast<int>(objects.size()) + superpixel_index;
    }
  };

  static size_t EstimateMemoryBytes(int superpixel_count);

  // Updates each Superpixel::plane and ObjectNode::active_displet, and returns the resulting energy.
  double RunIteration(const Problem& problem, int iteration, const HostContext& context);

 private:
  void DrawParticles(const Kernels& kernels, const Problem& problem, int iteration, int superpixel_index);
  void BuildGraph(const Kernels& kernels, const Problem& problem, ParallelRegion& region);
  void AddObjectTerms(const Problem& problem, int object_index);

  std::vector<Particles> particles_;  // Indexed by superpixel.
  inference::PairwiseGraph graph_;
};

}  // namespace stereobp::planes
