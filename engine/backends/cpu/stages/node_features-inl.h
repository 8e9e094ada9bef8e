// The refinement network's inputs; see networks/refinement/node_features.h. The compiler vectorizes the scalar loops.

using ColumnStatistics = refinement::PixelStatistics<uint16_t>;

// One array per member of ColumnStatistics, for kBlockSide pixel columns.
struct ColumnArrays {
  HWY_INLINE void Store(int x, const ColumnStatistics& column) {
    values[0][x] = column.value_sum;
    values[1][x] = column.min_value;
    values[2][x] = column.max_value;
    values[3][x] = column.reliable_count;
    values[4][x] = column.margin_sum;
    values[5][x] = column.best_sum;
    values[6][x] = column.intensity_sum;
    values[7][x] = column.contrast_x_sum;
    values[8][x] = column.contrast_y_sum;
  }

  template <class Int>
  [[nodiscard]] HWY_INLINE refinement::PixelStatistics<Int> Load(int x) const {
    return {values[0][x], values[1][x], values[2][x], values[3][x], values[4][x],
            values[5][x], values[6][x], values[7][x], values[8][x]};
  }

  uint16_t values[9][kBlockSide];
};

// Summarizes the nodes of row `node_y` that cover kBlockSide pixel columns from x0.
HWY_NOINLINE HWY_FLATTEN void SummarizeNodeSegment(const Job& job, int x0, int node_y) {
  using refinement::kNodeSide;
  constexpr int kNodeCount = kBlockSide / kNodeSide;
  const LevelArrays& arrays = job.arrays();
  const GrayView guide = job.workspace.guide;
  const uint16_t* cells[kNodeSide];
  const uint8_t* bests[kNodeSide];
  const uint8_t* margins[kNodeSide];
  const uint16_t* grays[kNodeSide + 1];
  for (int i = 0; i <= kNodeSide; ++i) grays[i] = guide.ClampedRow(node_y * kNodeSide + i) + x0;
  for (int i = 0; i < kNodeSide; ++i) {
    cells[i] = arrays.map().ClampedRow(node_y * kNodeSide + i) + x0;
    bests[i] = arrays.best.ClampedRow(node_y * kNodeSide + i) + x0;
    margins[i] = arrays.margin.ClampedRow(node_y * kNodeSide + i) + x0;
  }
  ColumnArrays columns;
  for (int x = 0; x < kBlockSide; ++x) {
    const auto get_pixel = [&](int i) {
      return ColumnStatistics::MakeForPixel(cells[i][x], bests[i][x], margins[i][x], grays[i][x], grays[i][x + 1],
                                            grays[i + 1][x]);
    };
    ColumnStatistics column = get_pixel(0);
#pragma GCC unroll 3
    for (int i = 1; i < kNodeSide; ++i) column.Merge(get_pixel(i));
    columns.Store(x, column);
  }
  for (int x = guide.width - x0; x < kBlockSide; ++x) columns.Store(x, columns.Load<uint16_t>(x - 1));

  const int first_node = x0 / kNodeSide;
  const RefinementArrays& nodes = job.workspace.refinement;
  const int count = Min(kNodeCount, nodes.means.width - first_node);
  int32_t sums[2][kNodeCount] = {};
  std::copy_n(job.workspace.evidence.products.Row(node_y) + first_node, count, sums[0]);
  std::copy_n(job.workspace.evidence.energies.Row(node_y) + first_node, count, sums[1]);
  int32_t results[3][kNodeCount];
#pragma GCC unroll 1
  for (int x = 0; x < kNodeCount; ++x) {
    refinement::NodeStatistics node = columns.Load<int>(kNodeSide * x);
#pragma GCC unroll 3
    for (int i = 1; i < kNodeSide; ++i) node.Merge(columns.Load<int>(kNodeSide * x + i));
    const std::array<int32_t, 2> quads = ComputeLocalFeatures(node, {sums[0][x], sums[1][x]});
    results[0][x] = quads[0];
    results[1][x] = quads[1];
    results[2][x] = MakeNodeMeans(node);
  }
  for (const int quad : {0, 1}) {
    std::copy_n(results[quad], count, nodes.GetQuads(refinement::kNodeFeatures, quad, node_y) + first_node);
  }
  std::copy_n(results[2], count, nodes.means.Row(node_y) + first_node);
}

void SummarizeNodes(const Job& job, RowRange node_rows, const Scratch& /*scratch*/) {
  const BasicImageView<int32_t> means = job.workspace.refinement.means;
  for (int y = node_rows.begin; y < node_rows.end; ++y) {
    for (int x = 0; x < job.level().width; x += kBlockSide) SummarizeNodeSegment(job, x, y);
    std::fill_n(means.Row(y) - refinement::kNeighborRadius, refinement::kNeighborRadius, means.Row(y)[0]);
    std::fill_n(means.Row(y) + means.width, refinement::kNeighborRadius, means.Row(y)[means.width - 1]);
  }
}

HWY_NOINLINE HWY_FLATTEN void CompareNodeRow(const BasicImageView<int32_t> means, int y, int min_disparity,
                                             int32_t* HWY_RESTRICT first_quads, int32_t* HWY_RESTRICT second_quads) {
  constexpr int kRadius = refinement::kNeighborRadius;
  const int32_t* rows[2 * kRadius + 1];
  for (int dy = -kRadius; dy <= kRadius; ++dy) rows[kRadius + dy] = means.ClampedRow(y + dy);
  for (int x = 0; x < means.width; ++x) {
    const std::array<int32_t, 2> quads = refinement::ComputeNeighborFeatures(
        [&](int dx, int dy) { return rows[kRadius + dy][x + dx]; }, x, min_disparity);
    first_quads[x] = quads[0];
    second_quads[x] = quads[1];
  }
}

void CompareNodes(const Job& job, RowRange node_rows, const Scratch& /*scratch*/) {
  const RefinementArrays& nodes = job.workspace.refinement;
  for (int y = node_rows.begin; y < node_rows.end; ++y) {
    CompareNodeRow(nodes.means, y, job.level().min_disparity, nodes.GetQuads(refinement::kNodeFeatures, 2, y),
                   nodes.GetQuads(refinement::kNodeFeatures, 3, y));
  }
}
