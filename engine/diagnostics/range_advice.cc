#include "engine/diagnostics/range_advice.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <span>
#include <string>

namespace stereobp::diagnostics {
namespace {

// A match counts as outside a limit if it exceeds it by this much.
constexpr float kRangeTolerancePx = 1.5F;
constexpr double kMaxOutOfRangeFraction = 0.1;
constexpr double kMaxImplausibleFraction = 0.05;
constexpr int kMinImplausibleCount = 6;

// Returns the largest subspan of `sorted` that one disparity range can contain.
std::span<const float> FindLargestCluster(std::span<const float> sorted) {
  std::span<const float> largest;
  for (auto first = sorted.begin(); first != sorted.end(); ++first) {
    const std::span<const float> cluster(first, std::lower_bound(first, sorted.end(), *first + kMaxDisparities - 8));
    if (cluster.size() >= largest.size()) largest = cluster;
  }
  return largest;
}

}  // namespace

RangeAnalysis::RangeAnalysis(const camera::FrameGeometry& geometry, DisparityRange range, const SparseMatches& sparse)
    : geometry_(geometry),
      range_(range),
      sparse_(sparse),
      min_plausible_px_(geometry.rig ? -geometry.GetDepthScale().disparity_offset_px
                                     : static_cast<float>(range.min < 0 ? -kMaxDisparities : 0)) {
  const float tolerance_px = kRangeTolerancePx * static_cast<float>(std::max(sparse.scale / 2, 1));
  const float median_px = sparse.matches.empty() ? 0 : sparse.ComputeQuantile(0.5, &PatchMatch::disparity);
  for (const PatchMatch& match : sparse.matches) {
    // A match so far behind the scene is a repetition of its texture.
    if (match.disparity < std::min(median_px - kMaxDisparities, min_plausible_px_)) continue;
    const int x = match.patch.x + preprocess::kPatchWidth / 2 - geometry.region.x;
    if (x < 0 || x >= geometry.region.width) continue;
    disparities_.push_back(match.disparity);
    const bool is_implausible = match.disparity < min_plausible_px_ - tolerance_px;
    const float label = match.disparity - static_cast<float>(range.min);
    const bool is_unsearched = label < -tolerance_px || label > static_cast<float>(range.count - 1) + tolerance_px;
    implausible_count_ += is_implausible ? 1 : 0;
    unsearched_count_ += is_unsearched ? 1 : 0;
    out_of_range_count_ += is_unsearched && !is_implausible ? 1 : 0;
  }
  std::ranges::sort(disparities_);
}

bool RangeAnalysis::IsSuspect() const {
  return Exceeds(unsearched_count_, 1, kMaxOutOfRangeFraction / 2) ||
         Exceeds(implausible_count_, 1, kMaxImplausibleFraction / 2) || IsSwapped();
}

bool RangeAnalysis::IsSwapped() const {
  const float limit_px = geometry_.rig ? min_plausible_px_ : static_cast<float>(std::min(range_.min, 0));
  // Swapping negates the disparities. If infinity is at a negative disparity, that leaves the far points plausible.
  const double fraction = geometry_.rig && limit_px <= -1 ? 0.5 : 0.75;
  return sparse_.ComputeQuantile(fraction, &PatchMatch::disparity) < limit_px - 0.5F;
}

bool RangeAnalysis::NeedsVerification() const {
  return Exceeds(unsearched_count_, kMinMatchCount, kMaxOutOfRangeFraction);
}

DisparityRange RangeAnalysis::GetVerificationRange() const {
  // A near object may have no patch, so this extends at least as far as the automatic range does.
  return CoverMatches(-kMaxDisparities, 0.4F * static_cast<float>(geometry_.matched_size.width));
}

std::optional<Diagnostic> RangeAnalysis::DetectPointsBeyondInfinity() const {
  if (!Exceeds(implausible_count_, kMinImplausibleCount, kMaxImplausibleFraction)) return std::nullopt;
  const auto percent = 100 * implausible_count_ / std::ssize(disparities_);
  const float excess_px = min_plausible_px_ - disparities_[implausible_count_ / 4];
  if (!geometry_.rig) {
    return Diagnostic{
        DiagnosticCode::kBeyondInfinity,
        std::format("about {}% of the scene has a negative disparity, down to {:.1f} px: the views may be "
                    "swapped, which inverts depth; if they are not, the cameras converge or their yaw "
                    "has drifted, so provide their calibration",
                    percent, -excess_px)};
  }
  const double yaw_deg = excess_px / geometry_.GetMatchedCamera().focal_px * 180 / std::numbers::pi;
  return Diagnostic{DiagnosticCode::kBeyondInfinity,
                    std::format("about {}% of the scene is beyond infinity, by up to {:.1f} px: unless the views are "
                                "swapped, the yaw has drifted by at least {:.2f} deg and every depth is too large, so "
                                "recalibrate the rig",
                                percent, excess_px, yaw_deg)};
}

std::optional<Diagnostic> RangeAnalysis::DetectOutOfRange(float nearest_px) const {
  if (!Exceeds(out_of_range_count_, kMinMatchCount, kMaxOutOfRangeFraction)) return std::nullopt;
  const DisparityRange suggested = CoverMatches(min_plausible_px_, nearest_px);
  std::string message =
      std::format("about {}% of the scene is outside the disparity range {} to {}: ",
                  100 * out_of_range_count_ / std::ssize(disparities_), range_.min, range_.min + range_.count - 1);
  // A range that still misses much of the scene is no remedy.
  const auto count_inside = [&](DisparityRange range) {
    return std::ranges::count_if(disparities_, [&](float disparity) {
      return disparity >= static_cast<float>(range.min) && disparity < static_cast<float>(range.min + range.count);
    });
  };
  if (count_inside(suggested) < std::ssize(disparities_) - implausible_count_ - out_of_range_count_ / 2) {
    message += std::format("no range of {} disparities contains it, so increase downscale", kMaxDisparities);
    return Diagnostic{DiagnosticCode::kOutOfRange, message};
  }
  message += std::format("set min_disparity to {} and num_disparities to {}", suggested.min, suggested.count);
  return Diagnostic{.code = DiagnosticCode::kOutOfRange, .message = message, .suggested_range = suggested};
}

bool RangeAnalysis::Exceeds(int count, int min_count, double min_fraction) const {
  return count >= min_count && count >= min_fraction * static_cast<double>(disparities_.size());
}

// Returns a range that contains the matches from `min_disparity_px` on. As far as its maximum size allows, it also
// contains, in this order: `nearest_px`, a margin for the objects that the patches miss, and the present range.
DisparityRange RangeAnalysis::CoverMatches(float min_disparity_px, float nearest_px) const {
  const auto first = std::ranges::lower_bound(disparities_, min_disparity_px - kRangeTolerancePx);
  const auto last = std::lower_bound(first, disparities_.end(), kMaxDisparities - 1);
  const std::span<const float> cluster = FindLargestCluster({first, last});
  if (cluster.empty()) return range_;
  const float low = cluster.front();
  const float high = cluster.back();
  int min = std::clamp(static_cast<int>(std::floor(low)), -kMaxDisparities, kMaxDisparities - 1);
  int end = std::max(static_cast<int>(high), min) + 1;
  const auto include = [&](float disparity) {
    min = std::min(min, std::max({static_cast<int>(std::floor(disparity)), end - kMaxDisparities, -kMaxDisparities}));
    end = std::max(end, std::min({static_cast<int>(disparity) + 1, min + kMaxDisparities, kMaxDisparities}));
  };
  include(nearest_px + 4);
  const float margin = std::max(high - low, std::abs(high)) / 3 + 4;
  if (high >= static_cast<float>(range_.min + range_.count)) include(high + margin);
  // Far objects can be anywhere down to infinity.
  if (low < static_cast<float>(range_.min)) {
    const bool is_bounded = low >= min_plausible_px_ && min_plausible_px_ > -kMaxDisparities;
    include(is_bounded ? min_plausible_px_ : std::max(low - margin, min_disparity_px));
  }
  include(static_cast<float>(range_.min));
  include(static_cast<float>(range_.min + range_.count - 1));
  const int rounded_count = (end - min + 15) / 16 * 16;
  include(static_cast<float>(min + rounded_count - 1));
  return {min, end - min};
}

}  // namespace stereobp::diagnostics
