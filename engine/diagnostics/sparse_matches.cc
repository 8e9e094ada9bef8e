#include "engine/diagnostics/sparse_matches.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <utility>

#include "engine/camera/opencv_image.h"

namespace stereobp::diagnostics {
namespace {

using preprocess::kPatchHeight;
using preprocess::kPatchWidth;
using preprocess::Patch;
using preprocess::SearchArea;

// A match at the matcher's disparity is not compared with alternatives, so it needs a higher correlation than one that
// a search found.
constexpr float kMinConfirmationCorrelation = 0.9F;
constexpr int kFullCheckPatchCount = 256;
// With this many matches, the full check needs no further scale.
constexpr int kSufficientMatchCount = 32;

std::optional<PatchMatch> SearchWindow(const ImageView& source, const ImageView& target, const Patch& patch,
                                       const SearchArea& area) {
  const auto scratch = std::make_unique_for_overwrite<std::byte[]>(preprocess::ComputeSearchBytes(area));
  return preprocess::SearchForPatch(source, target, patch, area, scratch.get());
}

int GetHorizontalRadius(const MatchedFrame& frame) {
  const DisparityRange range = frame.range;
  return std::max({std::min(frame.disparity.width / 2, kMaxDisparities), -range.min, range.min + range.count});
}

// Covers a drift of more than 1 degree in both pitch and roll at any usual field of view.
int GetVerticalRadius(const MatchedFrame& frame) {
  return std::max({frame.disparity.height / 8, frame.disparity.width / 24, 24});
}

// Matches the patches of a frame at one scale. Downscaled views match despite strong noise or blur.
class PatchMatcher {
 public:
  PatchMatcher(const MatchedFrame& frame, const ValidityMask& validity, const DriftEstimator& estimator, int scale,
               camera::ScratchImages& scratch)
      : frame_(frame),
        validity_(validity),
        estimator_(estimator),
        scale_(scale),
        left_(camera::Downscale(frame.grayscale[0], scale, scratch)),
        right_(camera::Downscale(frame.grayscale[1], scale, scratch)) {}

  // Returns at most `max_count` patches, each the best of `candidate_count`, outside the ignore mask.
  [[nodiscard]] std::vector<Patch> SelectPatches(int max_count, int candidate_count) const {
    std::vector<Patch> patches(max_count);
    patches.resize(preprocess::SelectPatches(left_, candidate_count, patches).size());
    std::erase_if(patches, [&](const Patch& patch) {
      const int x = (patch.x + kPatchWidth / 2) * scale_;
      const int y = (patch.y + kPatchHeight / 2) * scale_;
      return frame_.ignore_mask && GetRow(*frame_.ignore_mask, y)[x] != 0;
    });
    return patches;
  }

  // Searches for each patch on its own row. `applied` is the correction with which the views were matched. With
  // `confirms`, first tests the matcher's disparity.
  [[nodiscard]] SparseMatches MatchAlongRows(const std::vector<Patch>& patches, const camera::DriftCorrection& applied,
                                             bool confirms = true) const {
    SparseMatches result{.scale = scale_};
    for (const Patch& patch : patches) {
      const auto confirmed = confirms && scale_ == 1 ? ConfirmDisparity(patch) : std::nullopt;
      AddMatch(patch, confirmed ? confirmed : SearchRows(patch, 0, 0), result);
    }
    result.fit = estimator_.FitDrift(result.matches, scale_, applied);
    return result;
  }

  // Searches for each patch within `radius_y` of the row that the fit of `guide` predicts.
  [[nodiscard]] SparseMatches MatchAlongFit(const std::vector<Patch>& patches, const SparseMatches& guide,
                                            int radius_y) const {
    const camera::DriftTransform transform(guide.fit->correction);
    SparseMatches result{.scale = scale_};
    for (const Patch& patch : patches) {
      const Patch position = UpscalePatch(patch);
      const PatchMatch& nearest = *std::ranges::min_element(guide.matches, {}, [&](const PatchMatch& match) {
        return std::abs(match.patch.x - position.x) + std::abs(match.patch.y - position.y);
      });
      const double row_offset = estimator_.PredictRowOffset(transform, position, nearest.disparity) / scale_;
      if (!(std::abs(row_offset) < left_.height)) continue;
      AddMatch(patch, SearchRows(patch, radius_y, static_cast<int>(std::lround(row_offset))), result);
    }
    result.fit = estimator_.FitDrift(result.matches, scale_, guide.fit->correction);
    return result;
  }

  // Searches in two dimensions, and appends the matches to `matches`. Few are unambiguous, but the ambiguous ones also
  // agree on the true row offset more often than on any other.
  void MatchAcrossRows(int radius_y_px, std::vector<PatchMatch>& matches) const {
    for (const Patch& patch : SelectPatches(64, 16)) {
      const std::optional<PatchMatch> match = SearchRows(patch, radius_y_px / scale_ + 1, 0);
      if (match && match->correlation >= 0.8F && match->HasPreciseRow()) matches.push_back(UpscaleMatch(*match));
    }
  }

 private:
  // Returns the match near the matcher's disparity at the patch center, if there is a good one. Requires scale 1.
  [[nodiscard]] std::optional<PatchMatch> ConfirmDisparity(const Patch& patch) const {
    const int x = patch.x + kPatchWidth / 2;
    const int y = patch.y + kPatchHeight / 2;
    const float disparity = ReadDisparity(frame_.disparity, x, y);
    if (std::isnan(disparity) || !validity_.IsValid(x, y)) return std::nullopt;
    const auto match = preprocess::RefineMatch(left_, right_, patch, static_cast<int>(std::lround(disparity)), 0);
    const bool is_confirmed =
        match && match->correlation >= kMinConfirmationCorrelation && std::abs(match->disparity - disparity) < 1.5F;
    return is_confirmed ? match : std::nullopt;
  }

  [[nodiscard]] std::optional<PatchMatch> SearchRows(const Patch& patch, int radius_y, int row_offset) const {
    return SearchWindow(left_, right_, patch, {GetHorizontalRadius(frame_) / scale_, radius_y, row_offset});
  }

  // Returns whether the matched patch of the right view is found, unambiguously, at the original patch. It is not if
  // the original's true correspondence is occluded or outside the view, and a repetition of its texture was matched.
  [[nodiscard]] bool IsMutual(const PatchMatch& match) const {
    const auto row_offset = static_cast<int>(std::lround(match.row_offset));
    const Patch target{std::clamp<int>(match.patch.x - std::lround(match.disparity), 1, left_.width - kPatchWidth - 1),
                       std::clamp(match.patch.y + row_offset, 1, left_.height - kPatchHeight - 1)};
    // The area spans the match and the whole disparity range.
    const auto reverse =
        SearchWindow(right_, left_, target, {2 * GetHorizontalRadius(frame_) / scale_, 0, -row_offset});
    return reverse && reverse->IsReliable() && std::abs(reverse->disparity + match.disparity) < 2;
  }

  // Preserves the position of the center.
  [[nodiscard]] Patch UpscalePatch(const Patch& patch) const {
    return {patch.x * scale_ + kPatchWidth / 2 * (scale_ - 1), patch.y * scale_ + kPatchHeight / 2 * (scale_ - 1),
            patch.texture};
  }

  [[nodiscard]] PatchMatch UpscaleMatch(PatchMatch match) const {
    match.patch = UpscalePatch(match.patch);
    match.disparity *= static_cast<float>(scale_);
    match.row_offset *= static_cast<float>(scale_);
    return match;
  }

  void AddMatch(const Patch& patch, const std::optional<PatchMatch>& match, SparseMatches& result) const {
    // A match that would count toward a range fault needs stronger evidence.
    const auto is_in_range = [&] {
      const float label = match->disparity * static_cast<float>(scale_) - static_cast<float>(frame_.range.min);
      return label >= -1 && label <= static_cast<float>(frame_.range.count);
    };
    if (match && match->IsReliable() && (is_in_range() || IsMutual(*match))) {
      result.matches.push_back(UpscaleMatch(*match));
    } else if (patch.texture >= preprocess::kDistinctTexture) {
      ++result.unmatched_count;
    }
  }

  const MatchedFrame& frame_;
  const ValidityMask& validity_;
  const DriftEstimator& estimator_;
  int scale_;
  ImageView left_;
  ImageView right_;
};

// Returns whether a sample of the matches are the only good match in `area` around them. In a periodic texture, such as
// a chessboard, a patch also matches on its own row when the rows are misaligned.
bool AreUniqueAcrossRows(const MatchedFrame& frame, const SparseMatches& sparse, SearchArea area) {
  constexpr int kSampleCount = 6;
  constexpr int kMinUniqueCount = 3;
  if (!sparse.fit) return false;
  std::vector<PatchMatch> precise;
  std::ranges::copy_if(sparse.matches, std::back_inserter(precise), &PatchMatch::HasPreciseRow);
  int unique_count = 0;
  for (int i = 0; i < kSampleCount && unique_count < kMinUniqueCount; ++i) {
    const PatchMatch& match = precise[(2 * i + 1) * precise.size() / (size_t{2} * kSampleCount)];
    area.disparity = static_cast<int>(std::lround(match.disparity));
    const std::optional<PatchMatch> best = SearchWindow(frame.grayscale[0], frame.grayscale[1], match.patch, area);
    const bool is_unique = best && best->ambiguity < 0.85F && std::abs(best->row_offset - match.row_offset) < 1 &&
                           std::abs(best->disparity - match.disparity) < 1;
    unique_count += is_unique ? 1 : 0;
  }
  return unique_count == kMinUniqueCount;
}

bool SupportsScale(const MatchedFrame& frame, int scale) {
  return scale == 1 || (frame.disparity.width >= 96 * scale && frame.disparity.height >= 64 * scale);
}

// Returns the matches of a two-dimensional search that agree on one drift, with their fit if there are enough.
SparseMatches SearchForDrift(const camera::FrameGeometry& geometry, const MatchedFrame& frame,
                             const ValidityMask& validity, const DriftEstimator& estimator) {
  const int width = frame.disparity.width;
  const int radius_y_px = GetVerticalRadius(frame) * (geometry.auto_rectify ? 3 : 1);
  int coarsest_scale = 1;
  while (SupportsScale(frame, 2 * coarsest_scale) && width / coarsest_scale > 240) coarsest_scale *= 2;
  camera::ScratchImages scratch;
  std::vector<PatchMatch> candidates;
  SparseMatches consensus;
  for (int scale = coarsest_scale; scale >= std::max(coarsest_scale / 4, 1); scale /= 2) {
    PatchMatcher(frame, validity, estimator, scale, scratch).MatchAcrossRows(radius_y_px, candidates);
    consensus = {.matches = FindConsensus(candidates, static_cast<float>(scale) + 0.5F), .scale = scale};
    const auto reliable_count = std::ranges::count_if(consensus.matches, &PatchMatch::IsReliable);
    if (reliable_count >= 2 * kMinMatchCount && 2 * consensus.matches.size() >= candidates.size()) break;
  }
  consensus.fit = estimator.FitDrift(consensus.matches, consensus.scale, geometry.GetCorrection());
  return consensus;
}

int GetInlierCount(const SparseMatches& sparse) { return sparse.fit ? sparse.fit->inlier_count : 0; }

}  // namespace

SparseMatches RunQuickCheck(const camera::FrameGeometry& geometry, const MatchedFrame& frame,
                            const ValidityMask& validity) {
  constexpr int kPixelsPerPatch = 12000;
  camera::ScratchImages scratch;
  const DriftEstimator estimator(geometry);
  const PatchMatcher matcher(frame, validity, estimator, 1, scratch);
  const int patch_count = std::clamp(frame.disparity.width * frame.disparity.height / kPixelsPerPatch, 32, 64);
  SparseMatches result = matcher.MatchAlongRows(matcher.SelectPatches(patch_count, 2), geometry.GetCorrection());
  result.is_unique = AreUniqueAcrossRows(frame, result, {.radius_y = 18});
  return result;
}

SparseMatches RunFullCheck(const camera::FrameGeometry& geometry, const MatchedFrame& frame,
                           const ValidityMask& validity) {
  // A search along the rows finds nearly all patches up to this RMS row offset.
  constexpr double kMaxAlongRowsOffsetPx = 0.8;
  camera::ScratchImages scratch;
  const DriftEstimator estimator(geometry);
  SparseMatches guide;
  std::optional<SparseMatches> best;
  for (int scale = 1; scale <= 4 && SupportsScale(frame, scale); scale *= 2) {
    const PatchMatcher matcher(frame, validity, estimator, scale, scratch);
    const std::vector<Patch> patches = matcher.SelectPatches(kFullCheckPatchCount, 4);
    SparseMatches result = matcher.MatchAlongRows(patches, geometry.GetCorrection());
    if (scale == 1) {
      result.is_unique =
          AreUniqueAcrossRows(frame, result, {std::max(frame.disparity.width / 6, 64), GetVerticalRadius(frame)});
      const bool is_aligned = result.IsConclusive() && result.fit->misalignment_px < kMaxAlongRowsOffsetPx;
      if (!is_aligned) guide = SearchForDrift(geometry, frame, validity, estimator);
    }
    const SparseMatches& initial = guide.fit ? guide : result;
    if (initial.fit && initial.fit->misalignment_px >= kMaxAlongRowsOffsetPx * scale) {
      // Each pass extends the fit to parts of the view in which the previous one found no match.
      SparseMatches guided = matcher.MatchAlongFit(patches, initial, geometry.auto_rectify ? 4 : 1);
      for (int pass = 0; pass < (geometry.auto_rectify ? 3 : 1) && guided.fit; ++pass) {
        guided = matcher.MatchAlongFit(patches, guided, geometry.auto_rectify ? 2 : 0);
      }
      // The matcher's disparity confirms patches that a search finds ambiguous, so it must not count for one side.
      const SparseMatches searched = matcher.MatchAlongRows(patches, geometry.GetCorrection(), /*confirms=*/false);
      if (GetInlierCount(guided) > GetInlierCount(searched)) result = std::move(guided);
    }
    if (result.matches.size() >= kSufficientMatchCount && result.GetMatchedFraction() >= 0.25) return result;
    if (!best || result.GetMatchedFraction() > best->GetMatchedFraction()) best = std::move(result);
  }
  return *best;
}

}  // namespace stereobp::diagnostics
