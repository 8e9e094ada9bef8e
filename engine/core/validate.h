// Validation of a matcher's arguments. Each function throws InvalidArgument.
#pragma once

#include "stereobp/matcher.h"

namespace stereobp {

// Checks the parameters and the sizes, formats and strides of the pair and its object mask, but no pixel pointer.
void ValidateFrameShape(const StereoPair& pair, const Params& params);

// Checks everything that Matcher::Match requires.
void ValidateMatch(const StereoPair& pair, const Params& params, const MatchOutputs& outputs);

// Checks everything that Matcher::ComputeDepth requires.
void ValidateDepthOutputs(const MatchOutputs& outputs);

}  // namespace stereobp
