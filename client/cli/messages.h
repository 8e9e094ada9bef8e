// Builds and inspects the service's protobuf messages, for all subcommands.
#pragma once

#include <string>

#include "engine/io/image_files.h"
#include "stereobp/matcher.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

// Moves the pixels of `pair` into a request for FIXED16 disparity, which has the precision of FLOAT32 at half the size.
v1::MatchRequest MakeMatchRequest(io::ImagePair pair, const v1::Params& params);

// Returns `image` as a PNG message. A compressed mask adds little to the size of a request.
v1::Image MakePngMessage(const Image& image);

[[nodiscard]] inline bool IsOk(const v1::MatchResponse& response) { return response.status().code() == 0; }

// Returns whether a live stream dropped the frame or its deadline expired.
bool WasDropped(const v1::MatchResponse& response);

// Returns whether the status is OK, but a diagnostic caused all pixels of the result to be marked unknown.
bool WasInvalidated(const v1::MatchResponse& response);

// Throws std::runtime_error with the status message unless the status is OK.
void CheckStatus(const v1::MatchResponse& response);

// Calls CheckStatus, and returns the disparity as a kFloat32 image.
Image GetDisparity(const v1::MatchResponse& response);

inline DisparityRange GetRange(const v1::MatchResponse& response) {
  return {.min = response.range().min_disparity(), .count = response.range().num_disparities()};
}

// Whether JSON has the fields whose value is 0, false or empty.
enum class DefaultValues : bool { kOmit, kInclude };

// Returns indented JSON with the .proto field names, without a trailing newline.
std::string FormatJson(const google::protobuf::Message& message, DefaultValues default_values = DefaultValues::kOmit);

}  // namespace stereobp::cli
