#include "engine/diagnostics/verification_matcher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "engine/diagnostics/realign.h"

namespace stereobp::diagnostics {
namespace {

Params MakeVerificationParams(DisparityRange range) {
  Params params = PresetParams("fast");
  params.min_disparity = range.min;
  params.num_disparities = range.count;
  return params;
}

}  // namespace

MemoryUse VerificationMatcher::EstimateMemory(const StereoPair& pair, const Matcher& matcher) {
  return matcher.MemoryNeeded(pair, MakeVerificationParams({0, kMaxDisparities}));
}

bool VerificationMatcher::IsAlignedWhenSwapped(const camera::FrameGeometry& geometry, StereoPair raw_pair) const {
  std::swap(raw_pair.left, raw_pair.right);
  raw_pair.objects = nullptr;  // Objects require the plane stage, which the verification preset does not run.
  const ImageSize size = raw_pair.Size();
  Image left(size, PixelFormat::kMono8);
  Image right(size, PixelFormat::kMono8);
  Image disparity(size, PixelFormat::kFixed16);
  const DisparityRange range{0, std::min(size.width / 4, kMaxDisparities)};
  Match(raw_pair, range,
        {.disparity = disparity.mutable_view(), .greys = std::array{left.mutable_view(), right.mutable_view()}});
  const MatchedFrame swapped{.grayscale = {left.view(), right.view()}, .disparity = disparity.view(), .range = range};
  const SparseMatches sparse = RunQuickCheck(geometry, swapped, ValidityMask(size));
  return sparse.fit && sparse.GetMatchedFraction() >= 0.2 && sparse.fit->row_error_px < 0.75 &&
         !HasMisalignedRows(sparse);
}

Image VerificationMatcher::MatchWiderRange(const MatchedFrame& frame, DisparityRange wider_range) const {
  Image disparity(frame.disparity.size(), PixelFormat::kFixed16);
  Match({frame.grayscale[0], frame.grayscale[1]}, wider_range, {disparity.mutable_view()});
  return disparity;
}

void VerificationMatcher::Match(const StereoPair& pair, DisparityRange range, const MatchOutputs& outputs) const {
  matcher_.Match(pair, MakeVerificationParams(range), outputs, {.max_threads = max_threads_});
}

double InvalidateUnconfirmed(const ImageView& disparity, const ImageView& reference, ValidityMask& validity) {
  constexpr float kTolerancePx = 2;
  size_t confirmed_count = 0;
  for (int y = 0; y < reference.height; ++y) {
    for (int x = 0; x < reference.width; ++x) {
      // False if either disparity is unknown.
      const bool is_confirmed =
          std::abs(ReadDisparity(disparity, x, y) - ReadDisparity(reference, x, y)) <= kTolerancePx;
      if (!is_confirmed) validity.Invalidate(y, x, x + 1);
      confirmed_count += is_confirmed ? 1 : 0;
    }
  }
  return static_cast<double>(confirmed_count) / static_cast<double>(reference.size().pixel_count());
}

float FindNearestDisparity(const ImageView& disparity, const camera::Rect& region) {
  constexpr int kMaxOutlierCount = 100;
  std::vector<int> histogram(2 * kMaxDisparities + 1);
  for (int y = 0; y < disparity.height; ++y) {
    for (int x = region.x; x < region.x + region.width; ++x) {
      const float value = ReadDisparity(disparity, x, y);
      if (std::abs(value) <= kMaxDisparities) ++histogram[static_cast<int>(value + kMaxDisparities)];
    }
  }
  int bin = 2 * kMaxDisparities;
  for (int count = histogram[bin]; bin > 0 && count <= kMaxOutlierCount;) count += histogram[--bin];
  return static_cast<float>(bin - kMaxDisparities);
}

}  // namespace stereobp::diagnostics
