// Converts a MatchRequest to the pipeline's FrameRequest, and a PipelineResult to a MatchResponse. No pixels are copied
// in either direction. The server and the in-process client both process their frames through this file.
#pragma once

#include "stereobp/pipeline.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::convert {

// The result refers to the bytes of `message`, and is valid while the message is unchanged. The message's params and
// stream settings are not part of a FrameRequest. Throws InvalidArgument for an undefined or inapplicable enum value;
// the pipeline validates all other fields.
FrameRequest FromMessage(const v1::MatchRequest& message);

// Moves the result's buffers into a response whose status is OK.
v1::MatchResponse ToMessage(PipelineResult result);

// EstimateFrameCost for a message. Throws InvalidArgument.
FrameCost EstimateRequestCost(const v1::MatchRequest& request, const Params& params, const Matcher& matcher);

// ProcessFrame for a message, with `params` (see ResolveParams) instead of request.params. The response always has
// frame_id, status and timing.compute_us; an exception becomes its status, as in MakeCurrentExceptionResponse. After
// StatusCode::kUnavailable, `matcher` must not be used again.
v1::MatchResponse ProcessRequest(const v1::MatchRequest& request, const Params& params, Matcher& matcher,
                                 const PipelineOptions& options = {});

}  // namespace stereobp::convert
