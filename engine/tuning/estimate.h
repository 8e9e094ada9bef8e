// Estimates the weights and truncation thresholds of the energy from a disparity map, without ground truth (Zhang and
// Seitz).
//
// An energy is a negative log-probability. The matching residuals and the disparity differences between neighbors are
// each modeled as a mixture of an exponential distribution and uniform outliers, whose negative logarithm is close to a
// truncated linear function. Fitting the two mixtures gives the data term and the smoothness term. That model assumes
// independent pixels, so the estimate is also corrected for correlated residuals and for slanted surfaces.
#pragma once

#include "engine/tuning/statistics.h"

namespace stereobp::tuning {

// Clamps every int and double parameter to its valid range.
Params ClampToBounds(Params params);

// Returns the parameters for computing the map from which the statistics are measured. They fill holes, and raise a
// truncated linear model's smoothness_cap: a low cap turns slanted surfaces into staircases, whose statistics would
// then confirm that low cap.
Params MakeMeasurementParams(Params params);

// Returns `params` with new values, within bounds, for the weights and thresholds that its data cost and smoothness
// model use. Returns `params` unchanged if there are too few samples or the frame is blank. `label_count` is the number
// of disparities searched.
Params EstimateWeights(const MapStatistics& statistics, const Params& params, int label_count);

}  // namespace stereobp::tuning
