// The diagnose stage: detects the faults in stereobp/diagnostics.h, and marks the pixels that they affect.
#pragma once

#include <vector>

#include "engine/camera/frame_geometry.h"
#include "engine/diagnostics/sparse_matches.h"
#include "engine/diagnostics/validity_mask.h"
#include "engine/diagnostics/verification_matcher.h"
#include "stereobp/diagnostics.h"

namespace stereobp::diagnostics {

// Returns whether views of this size are large enough to sample patches from.
constexpr bool CanDiagnose(ImageSize size) {
  return size.width >= preprocess::kMinPatchImageWidth && size.height >= preprocess::kMinPatchImageHeight;
}

// Returns the sparse matches of `frame`: those of RunQuickCheck if they rule out every fault and drift, and otherwise
// those of RunFullCheck. Requires CanDiagnose.
SparseMatches InspectFrame(const camera::FrameGeometry& geometry, const MatchedFrame& frame,
                           const ValidityMask& validity);

// Returns the faults of `frame`, which is the result of matching `pair` and has the matches `sparse`. With
// DiagnosticMode::kEnforce, also adds the affected pixels to `validity`.
std::vector<Diagnostic> DiagnoseFrame(DiagnosticMode mode, const camera::FrameGeometry& geometry,
                                      const StereoPair& pair, const MatchedFrame& frame, const SparseMatches& sparse,
                                      const VerificationMatcher& verifier, ValidityMask& validity);

}  // namespace stereobp::diagnostics
