// Sequential tree-reweighted message passing (Kolmogorov's TRW-S), generic in the graph, the cost type and the message
// update. grid_trws-inl.h and pairwise_graph.cc instantiate it.
//
// Nodes have a fixed order, and a pass visits them in that order or in reverse. Each node sums its unary cost and its
// incoming messages into a belief, and uses a fraction of that belief to update the message on each edge in the
// direction of the pass. An edge stores only the most recent message: the opposite one is no longer needed by then.
//
// Every update is a reparameterization: it moves cost between a node and an edge without changing the energy of any
// labeling. The constants that are subtracted to normalize beliefs and messages to a minimum of zero therefore sum to a
// lower bound on the energy. The bound never decreases between passes as long as the fractions that a node distributes
// sum to at most its belief. That holds exactly in integer arithmetic, where fractions are rounded down.
//
// A value is one node's cost, or a vector of the costs of several mutually non-adjacent nodes. The including file
// provides Add, Sub, Min, Lt and IfThenElse for it, with Highway's semantics, and defines STEREOBP_VECTOR_FUNCTION.
// This file has no include guard, because Highway compiles it once per SIMD target.
//
// Required interface:
//   Graph::Sum                          the type that accumulates energies
//   graph.ForEachNode(side, visit)      calls visit(node) for every node, moving toward `side`
//   graph.SumLanes(value)               the sum of the value's lanes
//   node.label_count
//   node.GetCost(label)                 the unary cost
//   node.SetBelief(label, value)        temporary storage for one node's belief, read by node.GetBelief(label)
//   node.Divide(value, chain_count)     at most value / chain_count
//   node.GetEdgeCount(side)             the number of edges to earlier or to later nodes
//   node.ForEachEdge(side, visit)       calls visit(edge) for each of those edges
//   node.BroadcastLabel(label)          `label` in the representation that node.SetLabel takes
//   edge.GetMessage(label)
//   edge.UpdateMessage(get_cost)        replaces the message with the one from a sender whose costs are
//                                       get_cost(label), subtracts its minimum, and returns that minimum
//   edge.GetPenalty(label)              the pairwise cost of `label` and the earlier node's selected label

// One side of a node in the node order.
enum class Side : uint8_t { kEarlier, kLater };

// Stores the node's belief, which is its unary cost plus all incoming messages, and returns the belief's minimum.
template <class Node>
STEREOBP_VECTOR_FUNCTION auto ComputeBelief(const Node& node) {
  const auto compute_label = [&](int label) {
    auto belief = node.GetCost(label);
    const auto add_message = [&](const auto& edge) { belief = Add(belief, edge.GetMessage(label)); };
    node.ForEachEdge(Side::kEarlier, add_message);
    node.ForEachEdge(Side::kLater, add_message);
    node.SetBelief(label, belief);
    return belief;
  };
  auto min_belief = compute_label(0);
  for (int label = 1; label < node.label_count; ++label) min_belief = Min(min_belief, compute_label(label));
  return min_belief;
}

// Runs one pass toward `direction` and returns the lower bound.
template <class Graph>
STEREOBP_VECTOR_FUNCTION auto RunPass(const Graph& graph, Side direction) {
  typename Graph::Sum bound = 0;
  graph.ForEachNode(direction, [&](const auto& node) {
    const auto min_belief = ComputeBelief(node);
    bound += graph.SumLanes(min_belief);
    // The graph is decomposed into chains that are monotonic in the node order. This many contain the node.
    const int chain_count = std::max({node.GetEdgeCount(Side::kEarlier), node.GetEdgeCount(Side::kLater), 1});
    node.ForEachEdge(direction, [&](const auto& edge) {
      bound += graph.SumLanes(edge.UpdateMessage([&](int label) {
        return Sub(node.Divide(Sub(node.GetBelief(label), min_belief), chain_count), edge.GetMessage(label));
      }));
    });
  });
  return bound;
}

// Runs a forward and a backward pass, and returns the lower bound. Messages must be zero before the first iteration.
template <class Graph>
STEREOBP_VECTOR_FUNCTION auto RunTrwsIteration(const Graph& graph) {
  RunPass(graph, Side::kLater);
  return RunPass(graph, Side::kEarlier);
}

// Selects each node's label in order, conditioned on the labels of the earlier nodes and the messages from the later
// ones. Unlike minimizing each belief independently, this cannot mix two equally good labelings. Ties go to the lowest
// label. Returns the energy of the labeling.
template <class Graph>
STEREOBP_VECTOR_FUNCTION auto SelectLabels(const Graph& graph) {
  typename Graph::Sum energy = 0;
  graph.ForEachNode(Side::kLater, [&](const auto& node) {
    auto best_label = node.BroadcastLabel(0);
    auto min_belief = node.GetCost(0);
    auto best_cost = min_belief;
    for (int label = 0; label < node.label_count; ++label) {
      auto cost = node.GetCost(label);
      node.ForEachEdge(Side::kEarlier, [&](const auto& edge) { cost = Add(cost, edge.GetPenalty(label)); });
      auto belief = cost;
      node.ForEachEdge(Side::kLater, [&](const auto& edge) { belief = Add(belief, edge.GetMessage(label)); });
      if (label == 0) {
        min_belief = belief;
        best_cost = cost;
      }
      const auto is_better = Lt(belief, min_belief);
      best_label = IfThenElse(is_better, node.BroadcastLabel(label), best_label);
      best_cost = IfThenElse(is_better, cost, best_cost);
      min_belief = Min(min_belief, belief);
    }
    node.SetLabel(best_label);
    energy += graph.SumLanes(best_cost);
  });
  return energy;
}
