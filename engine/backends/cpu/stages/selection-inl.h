// Selects each pixel's candidate; see networks/refinement/candidate_selection.h. The values of a row of nodes are first
// replicated to one element per pixel, so that the compiler vectorizes the selection with a word lane per pixel.

// The members of PlaneCandidate and then those of SolverControls, as arrays that are `pitch` elements apart. Each array
// starts with a copy of the first node and ends with a copy of the last.
struct NodeRow {
  static constexpr int kArrayCount = 12;

  // Both take the pixel's column plus kNodeSide.
  [[nodiscard]] HWY_INLINE refinement::PlaneCandidate GetPlane(int x) const {
    const int16_t* const p = data + x;
    return {p[0], p[pitch], p[2 * pitch], p[3 * pitch], p[4 * pitch], p[5 * pitch], p[6 * pitch], p[7 * pitch]};
  }
  [[nodiscard]] HWY_INLINE refinement::SolverControls GetSolverControls(int x) const {
    const int16_t* const p = data + x;
    return {p[8 * pitch], p[9 * pitch], p[10 * pitch], p[11 * pitch]};
  }

  int16_t* data;
  ptrdiff_t pitch;
};
static_assert(2 * NodeRow::kArrayCount <= kNodeRowBufferCount);

// Writes one array of a NodeRow. It stores a word pair at a time, which avoids narrowing the nodes' 32-bit lanes.
template <class GetValue>
HWY_INLINE void ReplicateNodeValues(int16_t* HWY_RESTRICT out, int node_count, const GetValue& get_value) {
  const auto replicate = [&](int x) {
    const uint32_t pair = static_cast<uint16_t>(get_value(x)) * 0x10001U;
    return pair | uint64_t{pair} << 32;
  };
  WriteRow(out, 1, [&](int /*x*/) { return replicate(0); });
  WriteRow(out + refinement::kNodeSide, node_count, replicate);
  WriteRow(out + refinement::kNodeSide * (node_count + 1), 1, [&](int /*x*/) { return replicate(node_count - 1); });
}

HWY_NOINLINE HWY_FLATTEN void LoadNodeRow(const RefinementArrays& nodes, int node_y, NodeRow row) {
  using namespace refinement;  // NOLINT(google-build-using-namespace)
  const int y = Clamp(node_y, 0, nodes.planes.height - 1);
  const int width = nodes.planes.width;
  const int32_t* const planes = nodes.planes.Row(y);
  const int32_t* const means = nodes.means.Row(y);
  const int32_t* const plane_controls = nodes.GetQuads(kScoreControls, 0, y);
  const int32_t* const solver_controls = nodes.GetQuads(kScoreControls, 1, y);
  int index = 0;
  const auto replicate_members = [&](const auto& make_node, auto... members) {
    (ReplicateNodeValues(row.data + index++ * row.pitch, width, [&](int x) { return make_node(x).*members; }), ...);
  };
  replicate_members([=](int x) { return MakePlaneCandidate(planes[x], means[x], plane_controls[x]); },
                    &PlaneCandidate::value, &PlaneCandidate::slope_x, &PlaneCandidate::slope_y,
                    &PlaneCandidate::intensity, &PlaneCandidate::bias, &PlaneCandidate::contrast_factor,
                    &PlaneCandidate::agreement_factor, &PlaneCandidate::distance_factor);
  replicate_members([=](int x) { return MakeSolverControls(solver_controls[x]); }, &SolverControls::bias,
                    &SolverControls::margin_factor, &SolverControls::agreement_factor,
                    &SolverControls::reliability_factor);
}

// Processes whole vectors, so it also writes the padding of `cells` and `margins`.
HWY_NOINLINE HWY_FLATTEN void SelectRow(const NodeRow upper, const NodeRow lower, const NodeRow own, int y, int width,
                                        const refinement::SelectionRule rule, const uint16_t* HWY_RESTRICT grays,
                                        uint16_t* HWY_RESTRICT cells, uint8_t* HWY_RESTRICT margins) {
  using namespace refinement;  // NOLINT(google-build-using-namespace)
  const int16_t upper_dy = GetDoubledOffset(y, 0);
  const int16_t lower_dy = GetDoubledOffset(y, 1);
  int16_t offsets[kBlockSide];
  for (int x = 0; x < kBlockSide; ++x) offsets[x] = GetDoubledOffset(x, 0);
  for (int x0 = 0; x0 < width; x0 += kBlockSide) {
    for (int i = 0; i < kBlockSide; ++i) {
      const int x = x0 + i;
      const int16_t right_dx = Narrow(offsets[i] - 2 * kNodeSide);
      Selection selection(cells[x], grays[x]);
      selection.ConsiderPlane(upper.GetPlane(x + kNodeSide / 2), offsets[i], upper_dy);
      selection.ConsiderPlane(upper.GetPlane(x + 3 * kNodeSide / 2), right_dx, upper_dy);
      selection.ConsiderPlane(lower.GetPlane(x + kNodeSide / 2), offsets[i], lower_dy);
      selection.ConsiderPlane(lower.GetPlane(x + 3 * kNodeSide / 2), right_dx, lower_dy);
      const Selection::Result result = selection.Finish(own.GetSolverControls(x + kNodeSide), margins[x], rule);
      cells[x] = result.cell;
      margins[x] = result.margin;
    }
  }
}

// Element i of `gaps` is the pixel rows between the centers of the node rows i - 1 and i.
void SelectCandidates(const Job& job, RowRange gaps, const Scratch& scratch) {
  using refinement::kNodeSide;
  const LevelPlan& level = job.level();
  NodeRow upper{scratch.node_rows, scratch.row_pitch};
  NodeRow lower{scratch.node_rows + NodeRow::kArrayCount * scratch.row_pitch, scratch.row_pitch};
  LoadNodeRow(job.workspace.refinement, gaps.begin - 1, lower);
  for (int gap = gaps.begin; gap < gaps.end; ++gap) {
    std::swap(upper, lower);
    LoadNodeRow(job.workspace.refinement, gap, lower);
    const int border_y = gap * kNodeSide;
    for (int y = Max(border_y - kNodeSide / 2, 0); y < Min(border_y + kNodeSide / 2, level.height); ++y) {
      SelectRow(upper, lower, y < border_y ? upper : lower, y, level.width, refinement::MakeSelectionRule(job.plan),
                job.workspace.guide.Row(y), job.arrays().map().Row(y), job.arrays().margin.Row(y));
    }
  }
}
