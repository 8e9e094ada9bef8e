// The plane filter; see networks/refinement/plane_filter.h. The row pass is serial within a row. In the column pass,
// the compiler vectorizes the loops with a lane per column of a strip.

template <int kCount>
HWY_INLINE std::array<float, kCount> LoadMoments(const StripMoments<kCount>& strip, int x) {
  std::array<float, kCount> moments;  // NOLINT(cppcoreguidelines-pro-type-member-init)
#pragma GCC unroll 10
  for (int i = 0; i < kCount; ++i) moments[i] = strip.values[i][x];
  return moments;
}

template <int kCount, class Moments>
HWY_INLINE void StoreMoments(const Moments& moments, StripMoments<kCount>& strip, int x) {
#pragma GCC unroll 10
  for (int i = 0; i < kCount; ++i) strip.values[i][x] = moments[i];
}

HWY_FLATTEN void FilterNodeRows(const Job& job, RowRange node_rows, const Scratch& scratch) {
  using namespace refinement;  // NOLINT(google-build-using-namespace)
  const RefinementArrays& nodes = job.workspace.refinement;
  const int width = nodes.planes.width;
  const size_t height = nodes.planes.height;
  auto* HWY_RESTRICT const affinities = reinterpret_cast<float*>(scratch.row_buffers);
  for (int y = node_rows.begin; y < node_rows.end; ++y) {
    const int32_t* const controls = nodes.GetQuads(kFilterControls, 0, y);
    const int32_t* const means = nodes.means.Row(y);
    auto* const totals = nodes.row_totals + y;
    for (int x = 0; x < width; ++x) affinities[x] = GetRowAffinity(controls[x]);
    RowMoments sum = {};
    for (unsigned x = 0; std::cmp_less(x, width); ++x) {
      sum = AddMoments(PassAlongRow(sum, affinities[x], -1), MakeSampleMoments(controls[x], means[x]));
      StoreMoments(sum, totals[x / kNodeStripWidth * height], x % kNodeStripWidth);
    }
    sum = {};
    for (unsigned x = width; x-- > 0;) {
      auto& strip = totals[x / kNodeStripWidth * height];
      StoreMoments(AddMoments(LoadMoments(strip, x % kNodeStripWidth), sum), strip, x % kNodeStripWidth);
      sum = PassAlongRow(AddMoments(sum, MakeSampleMoments(controls[x], means[x])), affinities[x], 1);
    }
  }
}

using RowStrip = StripMoments<refinement::kRowMomentCount>;
using FullStrip = StripMoments<refinement::kMomentCount>;

HWY_NOINLINE HWY_FLATTEN void PassStripDown(const FullStrip& HWY_RESTRICT above, const RowStrip& HWY_RESTRICT row,
                                            const int32_t* HWY_RESTRICT controls, int width,
                                            FullStrip& HWY_RESTRICT totals) {
  using namespace refinement;  // NOLINT(google-build-using-namespace)
  for (int x = 0; x < width; ++x) {
    const Moments incoming = PassAlongColumn(LoadMoments(above, x), GetColumnAffinity(controls[x]), -1);
    StoreMoments(AddMoments(incoming, LoadMoments(row, x)), totals, x);
  }
}

// Fits the planes of one row, and replaces the moments that arrive from below with those for the next row up.
HWY_NOINLINE HWY_FLATTEN void PassStripUp(const FullStrip& HWY_RESTRICT upper_totals, const RowStrip& HWY_RESTRICT row,
                                          const int32_t* HWY_RESTRICT controls, const int32_t* HWY_RESTRICT means,
                                          int width, int max_value, FullStrip& HWY_RESTRICT from_below,
                                          int32_t* HWY_RESTRICT planes, int32_t* HWY_RESTRICT first_quads,
                                          int32_t* HWY_RESTRICT second_quads) {
  using namespace refinement;  // NOLINT(google-build-using-namespace)
  for (int x = 0; x < width; ++x) {
    const Moments incoming = LoadMoments(from_below, x);
    const PlaneFit fit = FitPlane(AddMoments(incoming, LoadMoments(upper_totals, x)), controls[x], means[x], max_value);
    planes[x] = fit.plane;
    first_quads[x] = fit.features[0];
    second_quads[x] = fit.features[1];
    StoreMoments(PassAlongColumn(AddMoments(incoming, LoadMoments(row, x)), GetColumnAffinity(controls[x]), 1),
                 from_below, x);
  }
}

void FilterNodeColumns(const Job& job, RowRange strips, const Scratch& /*scratch*/) {
  const RefinementArrays& nodes = job.workspace.refinement;
  const int height = nodes.planes.height;
  for (int strip = strips.begin; strip < strips.end; ++strip) {
    const int left = strip * kNodeStripWidth;
    const int width = Min(kNodeStripWidth, nodes.planes.width - left);
    const RowStrip* const rows = nodes.row_totals + static_cast<size_t>(strip) * height;
    FullStrip* const upper_totals = nodes.upper_totals + static_cast<size_t>(strip) * height;
    const auto get_quads = [&](int tensor, int quad, int y) { return nodes.GetQuads(tensor, quad, y) + left; };
    FullStrip incoming = {};
    for (int y = 0; y < height; ++y) {
      PassStripDown(y == 0 ? incoming : upper_totals[y - 1], rows[y], get_quads(refinement::kFilterControls, 0, y),
                    width, upper_totals[y]);
    }
    for (int y = height - 1; y >= 0; --y) {
      PassStripUp(upper_totals[y], rows[y], get_quads(refinement::kFilterControls, 0, y), nodes.means.Row(y) + left,
                  width, refinement::GetMaxValue(job.level()), incoming, nodes.planes.Row(y) + left,
                  get_quads(refinement::kPlaneFeatures, 0, y), get_quads(refinement::kPlaneFeatures, 1, y));
    }
  }
}
