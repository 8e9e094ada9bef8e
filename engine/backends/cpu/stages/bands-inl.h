// Selects each tile's band from a histogram of the coarser level's disparities; see core/pixel_arithmetic.h.
//
// The minimum and maximum of each histogram window are found with a word lane per column. Only tiles whose labels span
// more than one band need the histogram itself, which is scalar.

// The cells of the coarser level's map that contribute to one tile's histogram: [left, right) x [top, bottom).
struct HistogramWindow {
  const MapView& map;
  int left;
  int right;
  int top;
  int bottom;
};

void StoreBand(const uint16_t* HWY_RESTRICT labels, int slot_count, Band& band) {
  for (int slot = 0; slot < slot_count; slot += 8) {
    const FixedTag<uint16_t, 8> word_tag;
    const FixedTag<uint8_t, 8> byte_tag;
    const auto slot_labels = Load(word_tag, labels + slot);
    StoreU(TruncateTo(byte_tag, slot_labels), byte_tag, band.low + slot);
    StoreU(TruncateTo(byte_tag, ShiftRight<8>(slot_labels)), byte_tag, band.high + slot);
  }
}

// Replaces each element of `labels` with the highest-ranked label for that slot. Needed if the histogram's occupied
// range, from `min_label` to `max_label`, is too wide for a band of consecutive labels.
void SelectLabelsByRank(const HistogramWindow& window, const LevelPlan& level, int min_label, int max_label,
                        uint16_t* HWY_RESTRICT labels) {
  const int slot_count = level.slot_count;
  const int first_label = Max(min_label - kHistogramFilterRadius, 0);
  const int last_label = Min(max_label + kHistogramFilterRadius, level.label_count - 1);
  // Even and odd columns use separate histograms, so that equal neighboring labels do not form a dependency chain.
  constexpr int kBinCount = kMaxDisparities + 4 * kHistogramFilterRadius + kMaxSlots;
  int histograms[2][kBinCount];
  for (auto& histogram : histograms)
    std::fill(histogram + first_label, histogram + last_label + 2 * kHistogramFilterRadius + 1, 0);
  int* const bins = histograms[0] + kHistogramFilterRadius;
  for (int y = window.top; y < window.bottom; ++y) {
    const uint16_t* row = window.map.Row(y) + window.left;
    uint16_t row_labels[kTileSide];
    for (int x = 0; x < kTileSide; ++x) row_labels[x] = UpsampleLabel(row[x], level);
    for (int x = 0; x < window.right - window.left; ++x)
      histograms[x & 1][row_labels[x] + kHistogramFilterRadius] += GetHistogramWeight(row[x]);
  }
  for (int label = min_label; label <= max_label; ++label) bins[label] += histograms[1][label + kHistogramFilterRadius];

  int ranks[kMaxSlots];
  for (int slot = 0; slot < slot_count; ++slot) ranks[slot] = ComputeLabelRank(0, labels[slot], min_label, max_label);
  int* const label_ranks = histograms[1];
  for (int label = first_label; label <= last_label; ++label) {
    label_ranks[label] = ComputeLabelRank(ComputeLabelSupport(bins + label), label, min_label, max_label);
  }
  for (int label = first_label; label <= last_label; ++label) {
    const int slot = label & (slot_count - 1);
    const bool is_better = label_ranks[label] > ranks[slot];
    ranks[slot] = is_better ? label_ranks[label] : ranks[slot];
    labels[slot] = is_better ? label : labels[slot];
  }
}

// `min_value` and `max_value` are the extremes of the cell values in `window`.
void SelectBand(const HistogramWindow& window, const LevelPlan& level, int min_value, int max_value, Band& band) {
  const int slot_count = level.slot_count;
  const int min_label = UpsampleLabel(min_value, level);
  const int max_label = UpsampleLabel(max_value, level);
  // The default band has the consecutive labels nearest to the midpoint of the occupied range, as ComputeLabelRank
  // measures it. They have the highest rank in slots where no label has support.
  const int band_start = Clamp((min_label + max_label - slot_count + 1) >> 1, 0, level.label_count - slot_count);
  HWY_ALIGN uint16_t labels[kMaxSlots];
  for (int slot = 0; slot < kMaxSlots; ++slot) labels[slot] = band_start + ((slot - band_start) & (slot_count - 1));
  if (band_start > Max(min_label - kHistogramFilterRadius, 0) ||
      band_start + slot_count <= Min(max_label + kHistogramFilterRadius, level.label_count - 1)) {
    SelectLabelsByRank(window, level, min_label, max_label, labels);
  }
  StoreBand(labels, slot_count, band);
}

// Adds the nearest confirmed seed around a tile that the coarser level missed; see core/seeds.h.
void AddSeedToBand(const Job& job, int tile_x, int tile_y, Band& band) {
  const LevelPlan& level = job.level();
  const MapView seeds = job.workspace.seeds.labels;
  const MapView coarser_map = job.coarser_map();
  const auto get_seed = [&](int column, int row) {
    return column >= 0 && row >= 0 && column < seeds.width && row < seeds.height ? seeds.Row(row)[column] : kNoSeed;
  };
  const SeedWindow window = GetSeedWindow(tile_x, tile_y);
  int nearest = -1;
  for (int row = Max(window.top, 0); row < Min(window.top + SeedWindow::kHeight, seeds.height); ++row) {
    const uint16_t* const coarse_cells = coarser_map.ClampedRow(GetSeedCoarseY(row));
    for (int column = Max(window.left, 0); column < Min(window.left + SeedWindow::kWidth, seeds.width); ++column) {
      const int label = seeds.Row(row)[column];
      if (label == kNoSeed || label <= nearest) continue;
      const int coarse_label = UpsampleLabel(coarse_cells[Min(GetSeedCoarseX(column), coarser_map.width - 1)], level);
      if (label > coarse_label + kMinSeedExcess && IsSeedConfirmed(column, row, label, get_seed)) nearest = label;
    }
  }
  if (nearest < 0) return;
  const int radius = GetSeedLabelRadius(level.slot_count);
  for (int label = nearest - radius; label <= Min(nearest + radius, level.label_count - 1); ++label) {
    band.low[label & (level.slot_count - 1)] = label;
    band.high[label & (level.slot_count - 1)] = label >> 8;
  }
}

void SelectBands(const Job& job, RowRange rows, const Scratch& scratch) {
  constexpr int kCoarseTileSide = kTileSide / 2;
  const LevelPlan& level = job.level();
  const LevelPlan& coarser = job.plan.levels[job.step.level + 1];
  auto* const column_minima = reinterpret_cast<uint16_t*>(scratch.row_buffers);
  auto* const column_maxima = reinterpret_cast<uint16_t*>(scratch.row_buffers + scratch.row_pitch);
  for (int tile_y = rows.begin / kTileSide; tile_y * kTileSide < rows.end; ++tile_y) {
    HistogramWindow window{job.coarser_map(), 0, 0, Max(tile_y * kCoarseTileSide - kHistogramMargin, 0),
                           Min((tile_y + 1) * kCoarseTileSide + kHistogramMargin, coarser.height)};
    for (int x = 0; x < coarser.width; x += kWordLanes) {
      WordVec minimum = Set(kWords, kValueMask);
      WordVec maximum = Zero(kWords);
      for (int y = window.top; y < window.bottom; ++y) {
        const WordVec value = And(Load(kWords, window.map.Row(y) + x), Set(kWords, kValueMask));
        minimum = Min(minimum, value);
        maximum = Max(maximum, value);
      }
      Store(minimum, kWords, column_minima + x);
      Store(maximum, kWords, column_maxima + x);
    }
    for (int tile_x = 0; tile_x < level.tile_column_count(); ++tile_x) {
      window.left = Max(tile_x * kCoarseTileSide - kHistogramMargin, 0);
      window.right = Min((tile_x + 1) * kCoarseTileSide + kHistogramMargin, coarser.width);
      int minimum = kValueMask;
      int maximum = 0;
#pragma GCC unroll 12
      for (int i = 0; i < kCoarseTileSide + 2 * kHistogramMargin; ++i) {
        const int x = Min(window.left + i, window.right - 1);
        minimum = Min(minimum, column_minima[x]);
        maximum = Max(maximum, column_maxima[x]);
      }
      Band& band = job.arrays().GetBand(tile_x, tile_y);
      SelectBand(window, level, minimum, maximum, band);
      if (level.uses_seeds) AddSeedToBand(job, tile_x, tile_y, band);
    }
  }
}
