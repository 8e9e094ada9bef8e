// The correlation and periodicity tests; see engine/core/evidence.h.
#include <algorithm>
#include <cstdlib>

#include "engine/core/evidence.h"
#include "tests/support/reference/reference.h"

namespace stereobp::reference {
namespace {

// Calls visit(x, y) for each element of `image` in a rectangle.
template <class Visitor>
void VisitRectangle(const IntImage& image, int left, int top, int width, int height, const Visitor& visit) {
  for (int y = top; y < std::min(top + height, image.height); ++y) {
    for (int x = left; x < std::min(left + width, image.width); ++x) visit(x, y);
  }
}

int SumRectangle(const IntImage& image, int left, int top, int width, int height) {
  int sum = 0;
  VisitRectangle(image, left, top, width, height, [&](int x, int y) { sum += image(x, y); });
  return sum;
}

// The rectangle is in blocks of `block_side` pixels.
void InvalidateBlocks(IntImage& map, int block_side, int left, int top, int width, int height) {
  VisitRectangle(map, left * block_side, top * block_side, width * block_side, height * block_side,
                 [&](int x, int y) { map(x, y) |= kUnreliable; });
}

int ComputeGradient(const IntImage& gray, int x, int y) {
  const auto smooth_column = [&](int column) {
    return ((gray(column, y - 1) + gray(column, y + 1) + 1) / 2 + gray(column, y) + 1) / 2;
  };
  return ComputeCorrelationGradient(smooth_column(x - 1), smooth_column(x + 1));
}

void TestCorrelation(const std::array<IntImage, 2>& views, const LevelPlan& level, int min_correlation,
                     Solution& solution) {
  constexpr int kSide = kCorrelationBlockSide;
  constexpr int kHeight = kCorrelationWindowHeight;
  IntImage products(CeilDiv(level.width, kSide), CeilDiv(level.height, kSide));
  IntImage energies = products;
  IntImage totals = products;
  for (int y = 0; y < level.height; y += 2) {
    for (int x = 0; x < level.width; ++x) {
      const int right_x = GetCorrespondingColumn(x, solution.map(x, y), level.min_disparity);
      const int left = ComputeGradient(views[0], x, y);
      const int right = ComputeGradient(views[1], std::clamp(right_x, 0, level.width - 1), y);
      products(x / kSide, y / kSide) += left * right;
      energies(x / kSide, y / kSide) += left * left + right * right;
      totals(x / kSide, y / kSide) += left + right;
    }
  }
  solution.block_products = products;
  solution.block_energies = energies;
  const auto sum_window = [&](int x, int y, int width) {
    return CorrelationSums{SumRectangle(products, x, y, width, kHeight), SumRectangle(energies, x, y, width, kHeight)};
  };
  const auto invalidate_window = [&](int left, int top, int width) {
    VisitRectangle(products, left, top, width, kHeight, [&](int x, int y) {
      const int first_y = std::max(y - kConfirmationRadius, 0);
      const int count = y + kConfirmationRadius + 1 - first_y;
      if (!IsBlockConfirmed(
              {SumRectangle(products, x, first_y, 1, count), SumRectangle(energies, x, first_y, 1, count)})) {
        InvalidateBlocks(solution.map, kSide, x, y, 1, 1);
      }
    });
  };
  for (int y = 0; y < CountWindows(products.height, kHeight); ++y) {
    for (int x = 0; x < CountWindows(products.width, kNarrowWindowWidth); ++x) {
      if (FailsNarrowWindowTest(sum_window(x, y, kNarrowWindowWidth), min_correlation)) {
        invalidate_window(x, y, kNarrowWindowWidth);
      }
    }
    for (int x = 0; x < CountWindows(products.width, kWideWindowWidth); ++x) {
      if (FailsWideWindowTest(sum_window(x, y, kWideWindowWidth), SumRectangle(totals, x, y, kWideWindowWidth, kHeight),
                              min_correlation)) {
        invalidate_window(x, y, kWideWindowWidth);
      }
    }
  }
  VisitRectangle(products, 0, 0, products.width, products.height, [&](int block_x, int block_y) {
    const int weight =
        ComputeCorrelationWeight(sum_window(GetCenteredWindow(block_x, products.width, kNarrowWindowWidth),
                                            GetCenteredWindow(block_y, products.height, kHeight), kNarrowWindowWidth));
    VisitRectangle(solution.margin, block_x * kSide, block_y * kSide, kSide, kSide, [&](int x, int y) {
      solution.margin(x, y) = ApplyCorrelationWeight(solution.margin(x, y), weight);
    });
  });
}

void TestPeriodicity(const IntImage& gray, int lag_count, IntImage& map) {
  constexpr int kSide = kPeriodicityBlockSide;
  const IntImage half = Downsample(gray);
  // Index 0 has the magnitudes, and the other indices are lags.
  std::vector sums(kMaxLag + 1, IntImage(CeilDiv(gray.width, kSide), CeilDiv(gray.height, kSide)));
  const int block_column_count = sums[0].width;
  const int block_row_count = sums[0].height;
  VisitRectangle(sums[0], 0, 0, block_column_count, block_row_count, [&](int block_x, int block_y) {
    const int y = block_y * kSide + kPeriodicityRowOffset;
    // Below the image, both rows of the average are the last row.
    const auto get_half = [&](int x) {
      const int column = 2 * std::clamp(x, 0, half.width - 1);
      return y < gray.height ? half(x, y / 2) : (gray(column, y) + gray(column + 1, y) + 1) / 2;
    };
    const auto get_gradient = [&](int x) { return x < half.width ? ComputePeriodicityGradient(get_half, x) : 0; };
    for (int x = block_x * kPeriodicitySamplesPerBlock; x < (block_x + 1) * kPeriodicitySamplesPerBlock; ++x) {
      for (int lag = 0; lag <= kMaxLag; ++lag) {
        sums[lag](block_x, block_y) += std::abs(get_gradient(x) - (lag == 0 ? 0 : get_gradient(x + lag)));
      }
    }
  });
  for (int y = 0; y < CountWindows(block_row_count, kPeriodicityWindowHeight); ++y) {
    for (int x = 0; x < CountWindows(block_column_count, kPeriodicityWindowWidth); ++x) {
      const auto sum_window = [&](int lag) {
        return SumRectangle(sums[lag], x, y, kPeriodicityWindowWidth, kPeriodicityWindowHeight);
      };
      const int magnitude = sum_window(0);
      bool was_dissimilar = false;
      for (int lag = 1; lag <= lag_count && IsTextured(magnitude); ++lag) {
        const int difference = sum_window(lag);
        if (was_dissimilar && difference <= GetMaxSimilarDifference(magnitude)) {
          InvalidateBlocks(map, kSide, x, y, kPeriodicityWindowWidth + kPeriodicityExtension, kPeriodicityWindowHeight);
        }
        was_dissimilar |= difference >= GetMinDissimilarDifference(magnitude);
      }
    }
  }
}

}  // namespace

void ValidateSolution(const std::array<IntImage, 2>& views, const FramePlan& plan, Solution& solution) {
  const ValidationPlan& validation = plan.validation;
  if (validation.min_correlation > 0) TestCorrelation(views, plan.levels[0], validation.min_correlation, solution);
  if (validation.lag_count > 0) TestPeriodicity(views[0], validation.lag_count, solution.map);
  for (size_t i = 0; i < solution.map.values.size(); ++i) {
    if (ComputeConfidence(0, solution.margin.values[i]) < validation.min_confidence) {
      solution.map.values[i] |= kUnreliable;
    }
  }
}

}  // namespace stereobp::reference
