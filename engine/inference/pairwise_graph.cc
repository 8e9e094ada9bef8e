#include "engine/inference/pairwise_graph.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "stereobp/progress.h"

namespace stereobp::inference {
namespace {

// Scalar versions of the Highway operations that trws-inl.h uses.
float Add(float a, float b) { return a + b; }
float Sub(float a, float b) { return a - b; }
bool Lt(float a, float b) { return a < b; }

template <class T>
T Min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T IfThenElse(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

#define STEREOBP_VECTOR_FUNCTION inline
#include "engine/inference/trws-inl.h"

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Returns the minimum of a[i] + b[i]. The vectors are explicit because the compiler may not reorder a floating-point
// minimum reduction.
float ComputeMinSum(const float* a, const float* b, int count) {
  using Float4 = float __attribute__((vector_size(16)));
  Float4 minima = {kInfinity, kInfinity, kInfinity, kInfinity};
  int i = 0;
  for (; i + 4 <= count; i += 4) {
    Float4 a_values;
    Float4 b_values;
    std::memcpy(&a_values, a + i, sizeof(Float4));
    std::memcpy(&b_values, b + i, sizeof(Float4));
    minima = Min(minima, a_values + b_values);
  }
  float result = Min(Min(minima[0], minima[1]), Min(minima[2], minima[3]));
  for (; i < count; ++i) result = Min(result, a[i] + b[i]);
  return result;
}

// The edge interface of trws-inl.h, as seen from the node being visited.
struct TableEdge {
  const float* table;
  float* message;
  float* sender_costs;  // Scratch memory for label_count values.
  int label_count;
  int neighbor_label_count;
  int neighbor_label;
  bool is_first_node;  // True if the visited node's label indexes the table's rows, false if its columns.

  [[nodiscard]] float GetMessage(int label) const { return message[label]; }

  [[nodiscard]] float GetPenalty(int label) const {
    return is_first_node ? table[label * neighbor_label_count + neighbor_label]
                         : table[neighbor_label * label_count + label];
  }

  template <class GetCost>
  [[nodiscard]] float UpdateMessage(const GetCost& get_cost) const {
    for (int label = 0; label < label_count; ++label) sender_costs[label] = get_cost(label);
    float* __restrict const output = message;
    if (is_first_node) {
      std::fill_n(output, neighbor_label_count, kInfinity);
      for (int label = 0; label < label_count; ++label) {
        const float* const row = table + label * neighbor_label_count;
        const float sender_cost = sender_costs[label];
        for (int i = 0; i < neighbor_label_count; ++i) output[i] = Min(output[i], sender_cost + row[i]);
      }
    } else {
      for (int i = 0; i < neighbor_label_count; ++i) {
        output[i] = ComputeMinSum(sender_costs, table + i * label_count, label_count);
      }
    }
    const float min_cost = *std::min_element(output, output + neighbor_label_count);
    for (int i = 0; i < neighbor_label_count; ++i) output[i] -= min_cost;
    return min_cost;
  }
};

}  // namespace

// Adapts a PairwiseGraph to the graph interface of trws-inl.h.
class PairwiseGraph::Adapter {
 public:
  using Sum = double;

  explicit Adapter(PairwiseGraph& graph) : graph_(graph) {}

  static double SumLanes(float value) { return value; }

  template <class Visit>
  void ForEachNode(Side direction, const Visit& visit) const {
    const int node_count = static_cast<int>(graph_.nodes_.size());
    for (int i = 0; i < node_count; ++i) {
      if (i % 256 == 0) ReportProgress();
      const int index = direction == Side::kLater ? i : node_count - 1 - i;
      visit(TableNode{graph_, graph_.nodes_[index], index, graph_.nodes_[index].label_count});
    }
  }

 private:
  // The node interface of trws-inl.h.
  struct TableNode {
    PairwiseGraph& graph;
    const Node& node;
    int index;
    int label_count;

    static float Divide(float belief, int chain_count) { return belief / static_cast<float>(chain_count); }
    static int BroadcastLabel(int label) { return label; }
    [[nodiscard]] float GetCost(int label) const { return graph.costs_[node.cost_offset + label]; }
    [[nodiscard]] float GetBelief(int label) const { return graph.scratch_[label]; }
    [[nodiscard]] int GetEdgeCount(Side side) const { return node.edge_count[static_cast<int>(side)]; }
    void SetBelief(int label, float belief) const { graph.scratch_[label] = belief; }
    void SetLabel(int label) const { graph.current_labels_[index] = label; }

    template <class Visit>
    void ForEachEdge(Side side, const Visit& visit) const {
      const int list = static_cast<int>(side);
      for (int i = node.first_edge[list]; i >= 0; i = graph.edges_[i].next_edge[list]) {
        const Edge& edge = graph.edges_[i];
        const bool is_first_node = edge.nodes[0] == index;
        const int neighbor = edge.nodes[is_first_node ? 1 : 0];
        visit(TableEdge{.table = &graph.tables_[edge.table_offset],
                        .message = &graph.messages_[edge.message_offset],
                        .sender_costs = &graph.scratch_[label_count],
                        .label_count = label_count,
                        .neighbor_label_count = graph.nodes_[neighbor].label_count,
                        .neighbor_label = graph.current_labels_[neighbor],
                        .is_first_node = is_first_node});
      }
    }
  };

  PairwiseGraph& graph_;
};

size_t PairwiseGraph::ComputeBytes(const Capacity& capacity) {
  return capacity.node_count * (sizeof(Node) + 2 * sizeof(int)) + capacity.edge_count * sizeof(Edge) +
         (3 * capacity.label_count + capacity.table_entry_count + capacity.message_entry_count) * sizeof(float);
}

void PairwiseGraph::Reserve(const Capacity& capacity) {
  nodes_.reserve(capacity.node_count);
  current_labels_.reserve(capacity.node_count);
  best_labels_.reserve(capacity.node_count);
  edges_.reserve(capacity.edge_count);
  costs_.reserve(capacity.label_count);
  scratch_.reserve(2 * capacity.label_count);
  tables_.reserve(capacity.table_entry_count);
  messages_.reserve(capacity.message_entry_count);
}

void PairwiseGraph::Clear() {
  nodes_.clear();
  edges_.clear();
  costs_.clear();
  tables_.clear();
  messages_.clear();
}

int PairwiseGraph::AddNode(int label_count) {
  nodes_.push_back({label_count, static_cast<uint32_t>(costs_.size()), {-1, -1}, {0, 0}});
  costs_.resize(costs_.size() + label_count);
  scratch_.resize(std::max<size_t>(scratch_.size(), 2 * label_count));
  return static_cast<int>(nodes_.size()) - 1;
}

int PairwiseGraph::AddEdge(int first, int second) {
  const int index = static_cast<int>(edges_.size());
  Edge& edge = edges_.emplace_back(Edge{{first, second}, {}, tables_.size(), messages_.size()});
  for (const Side side : {Side::kEarlier, Side::kLater}) {
    Node& node = nodes_[side == Side::kEarlier ? std::max(first, second) : std::min(first, second)];
    const int list = static_cast<int>(side);
    edge.next_edge[list] = node.first_edge[list];
    node.first_edge[list] = index;
    ++node.edge_count[list];
  }
  tables_.resize(tables_.size() + static_cast<size_t>(nodes_[first].label_count) * nodes_[second].label_count);
  messages_.resize(messages_.size() + std::max(nodes_[first].label_count, nodes_[second].label_count));
  return index;
}

std::span<float> PairwiseGraph::GetNodeCosts(int node) {
  return std::span(costs_).subspan(nodes_[node].cost_offset, nodes_[node].label_count);
}

std::span<float> PairwiseGraph::GetEdgeCosts(int edge) {
  const auto [first, second] = edges_[edge].nodes;
  return std::span(tables_).subspan(edges_[edge].table_offset,
                                    static_cast<size_t>(nodes_[first].label_count) * nodes_[second].label_count);
}

double PairwiseGraph::ComputeEnergy(std::span<const int> labeling) const {
  double energy = 0;
  for (size_t i = 0; i < nodes_.size(); ++i) energy += costs_[nodes_[i].cost_offset + labeling[i]];
  for (const Edge& edge : edges_) {
    const auto [first, second] = edge.nodes;
    energy += tables_[edge.table_offset + labeling[first] * nodes_[second].label_count + labeling[second]];
  }
  return energy;
}

PairwiseGraph::Result PairwiseGraph::Solve(int max_iterations, double tolerance) {
  std::ranges::fill(messages_, 0);
  current_labels_.assign(nodes_.size(), 0);
  best_labels_ = current_labels_;
  Result result{.energy = ComputeEnergy(current_labels_), .lower_bound = -kInfinity};
  const Adapter adapter(*this);
  while (result.iteration_count < max_iterations) {
    ++result.iteration_count;
    const double bound = RunTrwsIteration(adapter);
    const double bound_increase = bound - result.lower_bound;
    result.lower_bound = bound;
    SelectLabels(adapter);
    // Recompute the energy in the same summation order as the initial one, so that rounding cannot favor a labeling.
    if (const double energy = ComputeEnergy(current_labels_); energy < result.energy) {
      result.energy = energy;
      best_labels_ = current_labels_;
    }
    if (result.energy - bound <= tolerance || bound_increase <= tolerance) break;
  }
  return result;
}

}  // namespace stereobp::inference
