// Builds requests for the fake matcher, and summarizes its responses for comparison.
#pragma once

#include <cstdint>
#include <string>

#include "stereobp/v1/stereo.pb.h"
#include "tests/server/scheduling/fake_matcher.h"

namespace stereobp::test {

struct FakeFrameOptions {
  FakeAction action = FakeAction::kMatch;
  uint8_t sleep_ms = 0;
  uint32_t side_px = 8;  // The width and the height. 0 makes the request invalid.
  bool is_live = false;
};

// The fake matcher fills the outputs with the low byte of `id`.
inline v1::MatchRequest MakeFakeRequest(uint64_t id, const FakeFrameOptions& options = {}) {
  v1::MatchRequest request;
  request.set_frame_id(id);
  v1::Image& left = *request.mutable_left();
  left.set_width(options.side_px);
  left.set_height(options.side_px);
  left.set_format(v1::PIXEL_FORMAT_MONO8);
  left.set_data(
      std::string{static_cast<char>(options.action), static_cast<char>(options.sleep_ms), static_cast<char>(id)});
  left.mutable_data()->resize(size_t{options.side_px} * options.side_px);
  *request.mutable_right() = left;
  request.set_checks(v1::CHECKS_OFF);  // The blank views would trigger a diagnostic.
  if (options.is_live) request.mutable_stream_options()->set_mode(v1::STREAM_MODE_LIVE);
  return request;
}

// Returns "ID" if the response has the pixels of its own request, and "ID:STATUS_CODE" if the frame failed. The gRPC
// status codes in the tests are 3 INVALID_ARGUMENT, 4 DEADLINE_EXCEEDED, 8 RESOURCE_EXHAUSTED, 10 ABORTED (dropped),
// 12 UNIMPLEMENTED, 13 INTERNAL, 14 UNAVAILABLE and 16 UNAUTHENTICATED.
inline std::string FormatOutcome(const v1::MatchResponse& response) {
  const std::string id = std::to_string(response.frame_id());
  if (response.status().code() != 0) return id + ":" + std::to_string(response.status().code());
  const std::string& data = response.disparity().data();
  const bool has_expected_pixels =
      !data.empty() && data == std::string(data.size(), static_cast<char>(response.frame_id()));
  return has_expected_pixels ? id : id + " with wrong pixels";
}

}  // namespace stereobp::test
