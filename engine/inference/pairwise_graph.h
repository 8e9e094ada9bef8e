// TRW-S on an arbitrary pairwise graph with tabulated costs: finds a low-energy labeling and a lower bound on the
// minimum energy.
//
// The energy is the sum of the unary cost of every node and the pairwise cost of every edge. One iteration is exact on
// a chain whose nodes were added in order. Messages propagate furthest along paths of increasing node index, so add the
// nodes of an image in raster order. Costs may have any sign but must be finite: to forbid a label, give it a cost well
// above the others, within the seven significant digits of a float.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace stereobp::inference {

class PairwiseGraph {
 public:
  // Totals over the whole graph.
  struct Capacity {
    size_t node_count = 0;
    size_t label_count = 0;
    size_t edge_count = 0;
    size_t table_entry_count = 0;    // Per edge: the product of its nodes' label counts.
    size_t message_entry_count = 0;  // Per edge: the larger of its nodes' label counts.
  };

  struct Result {
    double energy = 0;       // Energy of labels().
    double lower_bound = 0;  // No labeling has a lower energy, up to rounding error.
    int iteration_count = 0;
  };

  // After Reserve(capacity), the graph holds ComputeBytes(capacity) bytes and does not allocate within that capacity.
  static size_t ComputeBytes(const Capacity& capacity);
  void Reserve(const Capacity& capacity);

  // Removes all nodes and edges without releasing memory.
  void Clear();

  // Each adds a node or an edge with zero costs and returns its index; indices count up from 0. `label_count` must be
  // at least 1. An edge connects two distinct nodes, given in either order.
  int AddNode(int label_count);
  int AddEdge(int first, int second);

  // Writable cost tables. Different nodes and edges may be written concurrently. AddNode and AddEdge invalidate the
  // spans. An edge's table is indexed by first_label * second_label_count + second_label.
  std::span<float> GetNodeCosts(int node);
  std::span<float> GetEdgeCosts(int edge);

  // Starts from zero messages. Stops early when the energy is within `tolerance` of the lower bound, or when an
  // iteration raises the bound by at most `tolerance`.
  Result Solve(int max_iterations, double tolerance = 0);

  // The lowest-energy labeling that Solve found. It is never worse than label 0 at every node, so a caller that puts
  // its current solution at label 0 cannot increase the energy.
  [[nodiscard]] std::span<const int> labels() const { return best_labels_; }

  [[nodiscard]] double ComputeEnergy(std::span<const int> labeling) const;

 private:
  class Adapter;

  // Each node heads two linked lists of edges: to earlier nodes (index 0) and to later nodes (index 1).
  struct Node {
    int label_count;
    uint32_t cost_offset;  // Into costs_.
    int first_edge[2];     // -1 terminates a list.
    int edge_count[2];
  };

  struct Edge {
    int nodes[2];           // In the order passed to AddEdge.
    int next_edge[2];       // Successor in list 0 of the later node and in list 1 of the earlier node.
    size_t table_offset;    // Into tables_.
    size_t message_offset;  // Into messages_.
  };

  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<float> costs_;
  std::vector<float> tables_;
  std::vector<float> messages_;
  std::vector<float> scratch_;  // The current node's belief, followed by the costs that it sends.
  std::vector<int> current_labels_;
  std::vector<int> best_labels_;
};

}  // namespace stereobp::inference
