// TRW-S on the pixel grid in raster order, vectorized across pixels with 16-bit lanes.
//
// The image is split into kCostLaneCount horizontal strips. Each lane owns one strip and processes it column by column,
// one column behind the lane above it. Every pixel is therefore processed after its left and upper neighbors, exactly
// as in raster order, and no reduction across lanes is needed. Lane i of node (step, row) holds the pixel
// (step - i, i * strip_height + row). Its left neighbor is in the same lane of node (step - 1, row). Its upper neighbor
// is in the preceding node in memory: in the same lane or, for row 0, in lane i - 1, which is a load from one element
// earlier. Pixels outside the image have zero costs, and their edges have zero penalties.
//
// Layout: nodes are contiguous, in [step][row] order. In units of one vector:
//   node   selected label | one cost per label | edge to the right | edge downward
//   edge   zeros, which the shifted load reads for lane 0 | penalty cap | penalty step | one message per label

using CostTag = CappedTag<int16_t, 16>;
using CostVec = Vec<CostTag>;

inline constexpr CostTag kCostTag;
inline constexpr int kCostLaneCount = MaxLanes(kCostTag);

HWY_INLINE CostVec LoadVector(const int16_t* vectors, int index) {
  return LoadU(kCostTag, vectors + index * kCostLaneCount);
}
HWY_INLINE void StoreVector(CostVec value, int16_t* vectors, int index) {
  StoreU(value, kCostTag, vectors + index * kCostLaneCount);
}

// Distance transform: replaces costs[a] with the minimum over b of costs[b] plus the penalty between a and b. The
// caller applies the penalty's cap.
HWY_INLINE void ComputeLowerEnvelope(const PenaltyPlan& penalty, CostVec step, int label_count, int16_t* costs) {
  if (!penalty.quadratic && penalty.radius > 1) {
    for (const int direction : {1, -1}) {
      int label = direction > 0 ? 0 : label_count - 1;
      CostVec cost = LoadVector(costs, label);
      for (int remaining = label_count - 1; remaining > 0; --remaining) {
        label += direction;
        cost = Min(LoadVector(costs, label), Add(cost, step));
        StoreVector(cost, costs, label);
      }
    }
    return;
  }
  for (int pass = 0; pass < penalty.GetPassCount(); ++pass) {
    const CostVec increment = Mul(step, Set(kCostTag, penalty.GetPassMultiplier(pass)));
    CostVec current = LoadVector(costs, 0);
    CostVec previous = current;
    for (int label = 0; label < label_count; ++label) {
      const CostVec next = LoadVector(costs, Min(label + 1, label_count - 1));
      StoreVector(Min(current, Add(Min(previous, next), increment)), costs, label);
      previous = current;
      current = next;
    }
  }
}

// The edge interface of trws-inl.h.
struct GridEdge {
  static constexpr int kCapIndex = -2;  // Vector indices relative to `messages`.
  static constexpr int kStepIndex = -1;
  static constexpr int kHeaderVectorCount = 3;

  const PenaltyPlan* penalty;
  int label_count;
  int16_t* messages;
  const int16_t* earlier_label;  // The selected label of the edge's left or upper node.

  [[nodiscard]] CostVec GetMessage(int label) const { return LoadVector(messages, label); }

  [[nodiscard]] CostVec GetPenalty(int label) const {
    const CostVec distance = Abs(Sub(Set(kCostTag, label), LoadVector(earlier_label, 0)));
    const CostVec uncapped =
        Mul(LoadVector(messages, kStepIndex), penalty->quadratic ? Mul(distance, distance) : distance);
    const CostVec cap = LoadVector(messages, kCapIndex);
    return IfThenElse(Gt(distance, Set(kCostTag, penalty->radius)), cap, Min(uncapped, cap));
  }

  // Equal labels have zero penalty, so the message's minimum equals the minimum of the sender's costs.
  template <class GetCost>
  [[nodiscard]] CostVec UpdateMessage(const GetCost& get_cost) const {
    int16_t* const output = messages;
    const int count = label_count;
    HWY_ALIGN int16_t sender_costs[kMaxDisparities * kCostLaneCount];
    CostVec min_cost = Set(kCostTag, std::numeric_limits<int16_t>::max());
    for (int label = 0; label < count; ++label) {
      const CostVec cost = get_cost(label);
      StoreVector(cost, sender_costs, label);
      min_cost = Min(min_cost, cost);
    }
    const CostVec cap = LoadVector(output, kCapIndex);
    if (penalty->radius > 0) ComputeLowerEnvelope(*penalty, LoadVector(output, kStepIndex), count, sender_costs);
    for (int label = 0; label < count; ++label) {
      StoreVector(Min(Sub(LoadVector(sender_costs, label), min_cost), cap), output, label);
    }
    return min_cost;
  }
};

// The node interface of trws-inl.h.
struct GridNode {
  int label_count;
  int edges_per_side;
  int16_t* data;  // The node's vectors; the first is the selected label.
  int16_t* belief;
  GridEdge left;
  GridEdge up;
  GridEdge right;
  GridEdge down;

  static CostVec Divide(CostVec value, int chain_count) { return chain_count == 2 ? ShiftRight<1>(value) : value; }
  static CostVec BroadcastLabel(int label) { return Set(kCostTag, label); }
  [[nodiscard]] CostVec GetCost(int label) const { return LoadVector(data, 1 + label); }
  [[nodiscard]] CostVec GetBelief(int label) const { return LoadVector(belief, label); }
  [[nodiscard]] int GetEdgeCount(Side /*side*/) const { return edges_per_side; }
  void SetBelief(int label, CostVec value) const { StoreVector(value, belief, label); }
  void SetLabel(CostVec label) const { StoreVector(label, data, 0); }

  template <class Visit>
  HWY_INLINE void ForEachEdge(Side side, const Visit& visit) const {
    visit(side == Side::kEarlier ? left : right);
    visit(side == Side::kEarlier ? up : down);
  }
};

// The graph interface of trws-inl.h.
class GridGraph {
 public:
  using Sum = int64_t;

  // If `scratch` is null, only scratch_bytes() may be called.
  GridGraph(const VolumePlan& plan, int thread_count, std::byte* scratch)
      : plan_(plan),
        strip_height_(CeilDiv(plan.height, kCostLaneCount)),
        step_count_(plan.width + CeilDiv(plan.height, strip_height_) - 1),
        edge_pitch_((GridEdge::kHeaderVectorCount + plan.label_count) * kCostLaneCount),
        node_pitch_((1 + plan.label_count) * kCostLaneCount + 2 * edge_pitch_) {
    BumpAllocator allocator(scratch);
    nodes_ =
        allocator.Allocate<int16_t>(GetPaddingSize() + node_pitch_ * strip_height_ * step_count_, GetPaddingSize());
    beliefs_ = allocator.Allocate<int16_t>(static_cast<size_t>(thread_count) * kMaxDisparities * kCostLaneCount);
    scratch_bytes_ = allocator.used_bytes();
  }

  [[nodiscard]] size_t scratch_bytes() const { return scratch_bytes_; }

  static int64_t SumLanes(CostVec value) {
    const Repartition<int32_t, CostTag> wide_tag;
    const auto pairs = BitCast(wide_tag, value);
    return GetLane(SumOfLanes(wide_tag, Add(ShiftRight<16>(pairs), ShiftRight<16>(ShiftLeft<16>(pairs)))));
  }

  template <class Visit>
  HWY_INLINE void ForEachNode(Side direction, const Visit& visit) const {
    const bool is_forward = direction == Side::kLater;
    for (int i = 0; i < step_count_; ++i) {
      ReportProgress();
      for (int j = 0; j < strip_height_; ++j) {
        visit(GetNode(is_forward ? i : step_count_ - 1 - i, is_forward ? j : strip_height_ - 1 - j, 0));
      }
    }
  }

  // Copies the data costs and penalties into the nodes, and zeroes the messages.
  void LoadProblem(const Problem& problem, const HostContext& context) const {
    std::fill_n(nodes_ - GetPaddingSize(), GetPaddingSize(), 0);
    context.ForEachRow(step_count_, [&](int step, int /*thread*/) {
      for (int row = 0; row < strip_height_; ++row) {
        const GridNode node = GetNode(step, row, 0);
        std::fill_n(node.data, node_pitch_, 0);
        ForEachPixel(step, row, [&](int lane, int x, int y) {
          const uint16_t* const costs = problem.GetCosts(x, y);
          for (int label = 0; label < node.label_count; ++label) {
            node.data[(1 + label) * kCostLaneCount + lane] = costs[label];
          }
          if (plan_.iteration_count == 0) return;  // Zero penalties: only the data term selects the labels.
          const auto set_penalty = [&](const GridEdge& edge, int edge_class) {
            edge.messages[GridEdge::kCapIndex * kCostLaneCount + lane] = plan_.penalty.cap[edge_class];
            edge.messages[GridEdge::kStepIndex * kCostLaneCount + lane] = plan_.penalty.step[edge_class];
          };
          if (x + 1 < plan_.width) set_penalty(node.right, problem.ClassifyEdge(x, y, x + 1, y));
          if (y + 1 < plan_.height) set_penalty(node.down, problem.ClassifyEdge(x, y, x, y + 1));
        });
      }
    });
  }

  // Writes the selected labels, refined to subpixel precision from the beliefs. The confidence is the belief margin to
  // the best non-adjacent label.
  void WriteSolution(const Solution& solution, const HostContext& context) const {
    context.ForEachRow(step_count_, [&](int step, int thread) {
      for (int row = 0; row < strip_height_; ++row) {
        const GridNode node = GetNode(step, row, thread);
        ComputeBelief(node);
        CostVec second_best = Set(kCostTag, std::numeric_limits<int16_t>::max());
        for (int label = 0; label < node.label_count; ++label) {
          const auto is_non_adjacent = Gt(Abs(Sub(Set(kCostTag, label), LoadVector(node.data, 0))), Set(kCostTag, 1));
          second_best = IfThenElse(is_non_adjacent, Min(second_best, node.GetBelief(label)), second_best);
        }
        int16_t second_best_lanes[kCostLaneCount];
        StoreVector(second_best, second_best_lanes, 0);
        ForEachPixel(step, row, [&](int lane, int x, int y) {
          const int label = node.data[lane];
          const int16_t* const belief = node.belief + label * kCostLaneCount + lane;
          solution.labels.Row(y)[x] = RefineLabel(plan_, label, [&] {
            return std::array{1.0F * belief[-kCostLaneCount], 1.0F * belief[0], 1.0F * belief[kCostLaneCount]};
          });
          const int64_t margin = Max(second_best_lanes[lane] - *belief, 0);
          solution.confidence.Row(y)[x] = Min(static_cast<int>(margin * plan_.byte_gain >> 15), 255);
        });
      }
    });
  }

 private:
  // The number of zero elements before the first node: one step of nodes, which act as the left and upper neighbors of
  // step 0, and one vector for the shifted load.
  [[nodiscard]] ptrdiff_t GetPaddingSize() const { return node_pitch_ * strip_height_ + kCostLaneCount; }

  [[nodiscard]] HWY_INLINE GridNode GetNode(int step, int row, int thread) const {
    int16_t* const data = nodes_ + (static_cast<ptrdiff_t>(step) * strip_height_ + row) * node_pitch_;
    // An edge is stored in its earlier node. `index` is 0 for the edge to the right and 1 for the edge downward.
    const auto get_edge = [&](int16_t* earlier_node, int index) {
      const int message_offset = (1 + plan_.label_count + GridEdge::kHeaderVectorCount) * kCostLaneCount;
      return GridEdge{&plan_.penalty, plan_.label_count, earlier_node + message_offset + index * edge_pitch_,
                      earlier_node};
    };
    return {.label_count = plan_.label_count,
            // Border pixels also count their missing edges, unless the image is a single row or column.
            .edges_per_side = plan_.width > 1 && plan_.height > 1 ? 2 : 1,
            .data = data,
            .belief = beliefs_ + thread * kMaxDisparities * kCostLaneCount,
            .left = get_edge(data - strip_height_ * node_pitch_, 0),
            .up = get_edge(data - node_pitch_ - (row == 0 ? 1 : 0), 1),
            .right = get_edge(data, 0),
            .down = get_edge(data, 1)};
  }

  // Calls visit(lane, x, y) for each lane of node (step, row) whose pixel is inside the image.
  template <class Visit>
  void ForEachPixel(int step, int row, const Visit& visit) const {
    for (int lane = Max(step - plan_.width + 1, 0); lane <= step && lane * strip_height_ + row < plan_.height; ++lane) {
      visit(lane, step - lane, lane * strip_height_ + row);
    }
  }

  const VolumePlan& plan_;
  int strip_height_;
  int step_count_;
  ptrdiff_t edge_pitch_;  // In elements.
  ptrdiff_t node_pitch_;
  int16_t* nodes_;
  int16_t* beliefs_;  // One belief buffer per thread.
  size_t scratch_bytes_;
};

HWY_NOINLINE HWY_FLATTEN int64_t RunGridIteration(const GridGraph& graph) { return RunTrwsIteration(graph); }
HWY_NOINLINE HWY_FLATTEN int64_t SelectGridLabels(const GridGraph& graph) { return SelectLabels(graph); }

void SolveTrws(const Problem& problem, const Solution& solution, IterationLog& iteration_log,
               const HostContext& context) {
  const GridGraph graph(problem.plan, context.thread_count, context.scratch);
  graph.LoadProblem(problem, context);
  for (int iteration = 0; iteration < problem.plan.iteration_count; ++iteration) {
    const auto bound = static_cast<double>(RunGridIteration(graph));
    if (iteration_log.FinishIteration(
            [&] { return IterationLog::Energy{static_cast<double>(SelectGridLabels(graph)), bound}; }))
      break;
  }
  SelectGridLabels(graph);
  graph.WriteSolution(solution, context);
}
