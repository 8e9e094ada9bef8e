// The features of both views, the data costs, and the cost pyramid; see arrays.h for the layouts. A word lane owns a
// pixel while features are computed, and a label while costs are computed.

// If `census` is null, copies row y to `values`. Otherwise writes the row's gradients to `values` and its census
// transform to `census`, in whole vectors.
void ComputeRowFeatures(const GrayView gray, int y, int width, uint16_t* values, uint16_t* census) {
  if (census == nullptr) {
    std::copy_n(gray.Row(y), width, values);
    return;
  }
  for (int x = 0; x < width; x += kWordLanes) {
    Store(ComputeFineGradient(SmoothColumns(gray, x - 1, y), SmoothColumns(gray, x + 1, y), kSplat), kWords,
          values + x);
    Store(ComputeCensus([&](int dy) { return gray.ClampedRow(y + dy); }, x), kWords, census + x);
  }
}

void ComputeVolumeFeatures(const Job& job, RowRange rows, uint16_t* scratch) {
  const VolumeArrays& arrays = job.workspace.volume;
  const int width = job.plan.volume.width;
  const int mirror_origin = width - 1 - job.plan.volume.min_disparity;
  const int pitch = static_cast<int>(arrays.feature_pitch);
  const bool uses_census = arrays.left_features[1] != nullptr;
  for (int y = rows.begin; y < rows.end; ++y) {
    const ptrdiff_t row = y * arrays.feature_pitch;
    ComputeRowFeatures(job.arrays().gray[0], y, width, arrays.left_features[0] + row,
                       uses_census ? arrays.left_features[1] + row : nullptr);
    ComputeRowFeatures(job.arrays().gray[1], y, width, scratch, uses_census ? scratch + pitch : nullptr);
    // Mirrors the right view's row, and replicates its ends for corresponding pixels outside the image.
    for (int feature = 0; feature < (uses_census ? 2 : 1); ++feature) {
      const uint16_t* HWY_RESTRICT const in = scratch + feature * pitch;
      uint16_t* HWY_RESTRICT const out = arrays.right_features[feature] + row;
      const int begin = Clamp(mirror_origin - (width - 1), 0, pitch);
      const int end = Clamp(mirror_origin + 1, 0, pitch);
      std::fill(out, out + begin, in[width - 1]);
      for (int i = begin; i < end; ++i) out[i] = in[mirror_origin - i];
      std::fill(out + end, out + pitch, in[0]);
    }
  }
}

template <DataCost kKind>
void ComputeMatchingCosts(const Job& job, int y, int x_begin, int x_end, uint16_t* HWY_RESTRICT out) {
  const VolumeArrays& arrays = job.workspace.volume;
  const CostPlan cost = job.plan.volume.cost;
  const ptrdiff_t pitch = arrays.label_pitch;
  const ptrdiff_t row = y * arrays.feature_pitch;
  const ptrdiff_t mirrored_row_end = row + job.plan.volume.width - 1;
  const std::array<uint16_t*, 2> left = arrays.left_features;
  const std::array<uint16_t*, 2> right = arrays.right_features;
  const WordVec padding = MakePaddingCosts(job);
  for (int x = x_begin; x < x_end; ++x, out += pitch) {
    const WordVec value = kSplat(left[0][row + x]);
    const auto compute_costs = [&](ptrdiff_t label) {
      WordVec hamming_distance = Zero(kWords);
      if constexpr (kKind == DataCost::kCensusGradient) {
        hamming_distance =
            PopulationCount(Xor(kSplat(left[1][row + x]), LoadU(kWords, right[1] + mirrored_row_end - x + label)));
      }
      return ComputeVolumeCost<kKind>(value, LoadU(kWords, right[0] + mirrored_row_end - x + label), hamming_distance,
                                      cost, kSplat);
    };
    const ptrdiff_t last_vector = pitch - kWordLanes;
    for (ptrdiff_t label = 0; label < last_vector; label += kWordLanes)
      Store(compute_costs(label), kWords, out + label);
    Store(Max(compute_costs(last_vector), padding), kWords, out + last_vector);
  }
}

void AddPriorCosts(const Job& job, int y, int x_begin, int x_end, uint16_t* HWY_RESTRICT costs) {
  const LevelPlan level = job.plan.levels[0];
  const VolumePlan plan = job.plan.volume;
  for (int x = x_begin; x < x_end; ++x, costs += job.workspace.volume.label_pitch) {
    const size_t pixel_index = static_cast<size_t>(y) * level.width + x;
    const int center = ComputePriorCenter(job.prior.disparity[pixel_index], level);
    const int weight = job.prior.weight[pixel_index];
    for (int label = 0; label < plan.label_count; ++label) {
      costs[label] = plan.AddPriorCost(costs[label], ComputePriorCost(label, center, weight, level.prior));
    }
  }
}

// Writes the level 0 costs, including the prior, of the columns [x_begin, x_end) of row y.
void ComputeRowCosts(const Job& job, int y, int x_begin, int x_end, uint16_t* out) {
  using enum DataCost;
  const DataCost kind = job.plan.volume.cost.kind;
  const auto compute_matching_costs = kind == kCensusGradient       ? ComputeMatchingCosts<kCensusGradient>
                                      : kind == kAbsoluteDifference ? ComputeMatchingCosts<kAbsoluteDifference>
                                      : kind == kSquaredDifference  ? ComputeMatchingCosts<kSquaredDifference>
                                                                    : ComputeMatchingCosts<kPotential>;
  compute_matching_costs(job, y, x_begin, x_end, out);
  if (job.plan.levels[0].prior.near_truncation > 0) AddPriorCosts(job, y, x_begin, x_end, out);
}

void StoreCosts(const Job& job, RowRange rows, uint16_t* volume) {
  const int width = job.plan.volume.width;
  for (int y = rows.begin; y < rows.end; ++y) {
    ComputeRowCosts(job, y, 0, width, volume + job.workspace.volume.label_pitch * width * y);
  }
}

// Returns the costs of the columns [x_begin, x_end) of row y. If the level's costs are not stored, computes them into
// `buffer`.
HWY_INLINE const uint16_t* GetRowCosts(const Job& job, int level, int y, int x_begin, int x_end, uint16_t* buffer) {
  const VolumeArrays& arrays = job.workspace.volume;
  if (arrays.costs[level] != nullptr) {
    return arrays.costs[level] + (ptrdiff_t{y} * job.plan.volume.GetWidth(level) + x_begin) * arrays.label_pitch;
  }
  ComputeRowCosts(job, y, x_begin, x_end, buffer);
  return buffer;
}

// Writes the sum of four pixels' costs minus its minimum over the labels, capped at kMaxVolumeCost.
HWY_INLINE void SumChildCosts(const uint16_t* const (&children)[4], ptrdiff_t pitch, WordVec padding,
                              uint16_t* HWY_RESTRICT out) {
  WordVec sums[kMaxLabelVectors];
  WordVec minimum = kSplat(0xffff);
  const int vector_count = static_cast<int>(pitch / kWordLanes);
  for (int v = 0; v < vector_count; ++v) {
    const auto load_child = [&](int index) { return Load(kWords, children[index] + v * kWordLanes); };
    sums[v] = SaturatedAdd(SaturatedAdd(load_child(0), load_child(1)), SaturatedAdd(load_child(2), load_child(3)));
    minimum = Min(minimum, sums[v]);
  }
  minimum = MinOfLanes(kWords, minimum);
  for (int v = 0; v < vector_count; ++v) {
    const WordVec cost = Min(Sub(sums[v], minimum), kSplat(kMaxVolumeCost));
    Store(v == vector_count - 1 ? Max(cost, padding) : cost, kWords, out + v * kWordLanes);
  }
}

void SumCosts(const Job& job, RowRange rows, uint16_t* scratch) {
  const VolumePlan& plan = job.plan.volume;
  const VolumeArrays& arrays = job.workspace.volume;
  const ptrdiff_t pitch = arrays.label_pitch;
  const int finer_level = job.step.level - 1;
  const WordVec padding = MakePaddingCosts(job);
  for (int y = rows.begin; y < rows.end; ++y) {
    uint16_t* out = arrays.costs[finer_level + 1] + pitch * plan.GetWidth(finer_level + 1) * y;
    for (int x_begin = 0; x_begin < plan.GetWidth(finer_level); x_begin += kCostBatchSize) {
      const int x_end = Min(x_begin + kCostBatchSize, plan.GetWidth(finer_level));
      const uint16_t* const top = GetRowCosts(job, finer_level, 2 * y, x_begin, x_end, scratch);
      const uint16_t* const bottom =
          2 * y + 1 < plan.GetHeight(finer_level)
              ? GetRowCosts(job, finer_level, 2 * y + 1, x_begin, x_end, scratch + kCostBatchSize * pitch)
              : nullptr;
      for (int i = 0; i < x_end - x_begin; i += 2, out += pitch) {
        const auto get_child = [&](const uint16_t* row, int index) {
          return row != nullptr && index < x_end - x_begin ? row + index * pitch : arrays.zero_message;
        };
        SumChildCosts({get_child(top, i), get_child(top, i + 1), get_child(bottom, i), get_child(bottom, i + 1)}, pitch,
                      padding, out);
      }
    }
  }
}
