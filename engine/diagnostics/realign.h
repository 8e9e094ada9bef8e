// Decides from a frame's sparse matches whether its drift correction must change, and reports a large drift.
#pragma once

#include <optional>

#include "engine/camera/frame_geometry.h"
#include "engine/diagnostics/sparse_matches.h"
#include "stereobp/diagnostics.h"

namespace stereobp::diagnostics {

// Returns whether the fit of `sparse` shows a row offset that costs more accuracy than resampling does.
bool NeedsRealignment(const SparseMatches& sparse);

// Returns whether the fit suggests a change of scale, which a few matches underestimate.
bool IsScaleSuspect(const camera::FrameGeometry& geometry, const SparseMatches& sparse);

// Returns whether the rows are too far apart for a usable result.
bool HasMisalignedRows(const SparseMatches& sparse);

// Returns the correction with which to match the frame again, or nullopt if the present one is good enough or cannot be
// improved. The identity means that the views need no correction.
std::optional<camera::DriftCorrection> SelectCorrection(const camera::FrameGeometry& geometry,
                                                        const SparseMatches& sparse);

// Returns kRecalibrationNeeded if a large drift was corrected.
std::optional<Diagnostic> DetectLargeDrift(const camera::FrameGeometry& geometry, const Drift& drift);

}  // namespace stereobp::diagnostics
