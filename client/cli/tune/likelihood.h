// Maximum-likelihood learning of a CRF's weights (Scharstein and Pal).
//
// The energy is linear in its weights. The likelihood is therefore maximal when, for each weight, the feature that it
// multiplies has the same total in the ground truth as in the model's expectation. The matcher's result approximates
// that expectation.
#pragma once

#include "engine/tuning/statistics.h"

namespace stereobp::cli::tune {

// Multiplies each weight by (feature total in `inferred` / feature total in `ground_truth`) ^ learning_rate, with the
// ratio clamped to [1/4, 4]. Both statistics must cover the same pixels.
Params ApplyLikelihoodStep(const Params& params, const tuning::MapStatistics& ground_truth,
                           const tuning::MapStatistics& inferred, double learning_rate);

}  // namespace stereobp::cli::tune
