// A bilateral grid: evaluates a Gaussian filter over position and intensity in time independent of its width.
//
// Each pixel splats its values onto the eight corners of its cell in a coarse 3D grid. The grid is blurred with [1 2 1]
// along each axis, and each pixel then slices the same corners with the same weights. The resulting kernel is
// symmetric, and its variance along an axis is 5/6 of the squared cell size.
//
// Layout: [row][column][intensity][label] floats. Each lane owns one label.

class BilateralGrid {
 public:
  // A `sigma_gray` of 0 removes the intensity axis, which gives a spatial Gaussian.
  BilateralGrid(int width, int height, int padded_count, double sigma_px, double sigma_gray, BumpAllocator& allocator)
      : padded_count_(padded_count),
        cells_per_px_(ComputeCellsPerUnit(sigma_px)),
        cells_per_intensity_(sigma_gray > 0 ? ComputeCellsPerUnit(sigma_gray * 256) : 0),
        intensity_count_(sigma_gray > 0 ? LocateCell(0xffff, cells_per_intensity_).cell + 2 : 1),
        column_count_(LocateCell(width - 1, cells_per_px_).cell + 2),
        row_count_(LocateCell(height - 1, cells_per_px_).cell + 2),
        column_pitch_(intensity_count_ * padded_count),
        row_pitch_(column_count_ * column_pitch_),
        values_(allocator.Allocate<float>(row_count_ * row_pitch_)) {}

  // Replaces the grid's contents. get_pixel(x, y) returns a function that maps a label to the vector of that pixel's
  // values that starts at the label.
  template <class GetPixel>
  void SplatAndBlur(GrayView guide, const HostContext& context, const GetPixel& get_pixel) const {
    // Each task owns one grid row, so the summation order does not depend on the thread count.
    context.region.Run(row_count_, [&](int row, int /*thread*/) {
      float* const output = values_ + row * row_pitch_;
      std::fill_n(output, row_pitch_, 0.0F);
      for (int y = Max(static_cast<int>((row - 1) / cells_per_px_) - 1, 0); y < guide.height; ++y) {
        const AxisPosition position_y = LocateCell(y, cells_per_px_);
        if (position_y.cell > row) break;
        if (position_y.cell + 1 < row) continue;
        ReportProgress();
        for (int x = 0; x < guide.width; ++x) {
          const auto get_vector = get_pixel(x, y);
          const Corners corners = ComputeCorners(x, guide.Row(y)[x], position_y.weights[row - position_y.cell]);
          for (int label = 0; label < padded_count_; label += kFloatLaneCount) {
            const FloatVec value = get_vector(label);
            ForEachCorner(corners, [&](ptrdiff_t offset, FloatVec weight) {
              StoreFloats(Add(LoadFloats(output + offset + label), Mul(value, weight)), output + offset + label);
            });
          }
        }
      }
      for (int column = 0; column < column_count_ && intensity_count_ > 1; ++column) {
        BlurAxis(output + column * column_pitch_, intensity_count_, padded_count_, padded_count_);
      }
      BlurAxis(output, column_count_, column_pitch_, column_pitch_);
    });
    context.ForEachRow(column_count_, [&](int column, int /*thread*/) {
      BlurAxis(values_ + column * column_pitch_, row_count_, row_pitch_, column_pitch_);
    });
  }

  // Adds `factor` times the filter response at a pixel to `sums`. Returns the weight of the pixel's own values in that
  // response, excluding `factor`.
  HWY_INLINE float AccumulateSlice(int x, int y, int intensity, float factor, float* sums) const {
    const AxisPosition position_y = LocateCell(y, cells_per_px_);
    const Corners corners = ComputeCorners(x, intensity, factor);
    const float* const upper_row = values_ + position_y.cell * row_pitch_;
    for (int label = 0; label < padded_count_; label += kFloatLaneCount) {
      const auto slice_row = [&](const float* row, float row_weight) {
        FloatVec sum = Zero(kFloatTag);
        ForEachCorner(corners, [&](ptrdiff_t offset, FloatVec weight) {
          sum = Add(sum, Mul(LoadFloats(row + offset + label), weight));
        });
        return Mul(sum, Set(kFloatTag, row_weight));
      };
      const FloatVec sum =
          Add(slice_row(upper_row, position_y.weights[0]), slice_row(upper_row + row_pitch_, position_y.weights[1]));
      StoreFloats(Add(LoadFloats(sums + label), sum), sums + label);
    }
    return corners.self_weight * position_y.ComputeSelfWeight();
  }

 private:
  // A coordinate on one axis, as linear interpolation weights for `cell` and `cell + 1`.
  struct AxisPosition {
    int cell;
    float weights[2];

    // The weight of a value in its own response, after splatting, blurring and slicing along this axis.
    [[nodiscard]] float ComputeSelfWeight() const { return 2 * (1 - weights[0] * weights[1]); }
  };

  // The four corners of a pixel's cell within one grid row.
  struct Corners {
    ptrdiff_t offset;     // Of the first corner, in floats.
    float weights[2][2];  // [intensity][column].
    float self_weight;
  };

  static float ComputeCellsPerUnit(double sigma) { return static_cast<float>(std::sqrt(5.0 / 6) / sigma); }

  static HWY_INLINE AxisPosition LocateCell(int coordinate, float cells_per_unit) {
    const float position = static_cast<float>(coordinate) * cells_per_unit;
    const int cell = static_cast<int>(position);
    const float fraction = position - static_cast<float>(cell);
    return {cell, {1 - fraction, fraction}};
  }

  [[nodiscard]] HWY_INLINE Corners ComputeCorners(int x, int intensity, float factor) const {
    const AxisPosition column = LocateCell(x, cells_per_px_);
    const AxisPosition bin = LocateCell(intensity, cells_per_intensity_);
    const float left = column.weights[0] * factor;
    const float right = column.weights[1] * factor;
    return {column.cell * column_pitch_ + bin.cell * padded_count_,
            {{left * bin.weights[0], right * bin.weights[0]}, {left * bin.weights[1], right * bin.weights[1]}},
            column.ComputeSelfWeight() * (intensity_count_ > 1 ? bin.ComputeSelfWeight() : 1)};
  }

  // Calls visit(offset, weight) for each corner.
  template <class Visit>
  HWY_INLINE void ForEachCorner(const Corners& corners, const Visit& visit) const {
    const auto visit_intensity = [&](int i) {
      visit(corners.offset + i * padded_count_, Set(kFloatTag, corners.weights[i][0]));
      visit(corners.offset + i * padded_count_ + column_pitch_, Set(kFloatTag, corners.weights[i][1]));
    };
    visit_intensity(0);
    if (intensity_count_ > 1) visit_intensity(1);
  }

  // Blurs with [1 2 1] in place along an axis of `cell_count` cells that are `pitch` floats apart. Each cell has
  // `cell_size` contiguous floats.
  static void BlurAxis(float* values, int cell_count, ptrdiff_t pitch, ptrdiff_t cell_size) {
    for (float* line = values; line != values + cell_size; line += kFloatLaneCount) {
      FloatVec current = LoadFloats(line);
      FloatVec previous_pair = current;  // `current` plus its predecessor.
      for (int i = 0; i < cell_count; ++i) {
        const FloatVec next = i + 1 < cell_count ? LoadFloats(line + (i + 1) * pitch) : Zero(kFloatTag);
        const FloatVec next_pair = Add(current, next);
        StoreFloats(Add(previous_pair, next_pair), line + i * pitch);
        previous_pair = next_pair;
        current = next;
      }
    }
  }

  int padded_count_;  // The padded label count.
  float cells_per_px_;
  float cells_per_intensity_;
  int intensity_count_;
  int column_count_;
  int row_count_;
  ptrdiff_t column_pitch_;
  ptrdiff_t row_pitch_;
  float* values_;
};
