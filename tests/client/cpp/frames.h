// Test frames whose results are distinguishable, for checking that a stream loses, duplicates and reorders nothing.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "stereobp/client.h"
#include "stereobp/synthetic.h"

namespace stereobp::test {

// Returns a small frame whose pixels depend on `frame_id`. Only frame 0 has params, which differ from the defaults.
inline v1::MatchRequest MakeNumberedFrame(uint64_t frame_id) {
  const SyntheticScene scene =
      RenderSyntheticScene({.width = 48, .height = 20, .range = {0, 11}, .seed = static_cast<uint32_t>(frame_id)});
  v1::MatchRequest request = MakeRequest(scene.Pair());
  request.set_frame_id(frame_id);
  if (frame_id == 0) request.mutable_params()->set_num_disparities(11);
  return request;
}

// Sends `frame_count` numbered frames and closes the stream. Expects one result for each, in order, computed from that
// frame's pixels with frame 0's params. `before_send` is called with each frame_id.
inline void ExpectLosslessStream(Stream& stream, uint64_t frame_count,
                                 const std::function<void(uint64_t)>& before_send = {}) {
  const std::unique_ptr<Client> reference_client = MakeInProcessClient(MakeCpuMatcher(1));
  uint64_t received_count = 0;
  const auto check_result = [&](const FrameResult& result) {
    v1::MatchRequest request = MakeNumberedFrame(received_count);
    *request.mutable_params() = MakeNumberedFrame(0).params();
    EXPECT_EQ(result.response.frame_id(), received_count++);
    EXPECT_EQ(result.response.status().message(), "");
    EXPECT_EQ(result.response.range().num_disparities(), 11);
    EXPECT_TRUE(result.response.disparity().data() == reference_client->Match(request).disparity().data());
  };
  for (uint64_t frame_id = 0; frame_id < frame_count; ++frame_id) {
    if (stream.Full()) check_result(stream.Receive().value());
    if (before_send) before_send(frame_id);
    stream.Send(MakeNumberedFrame(frame_id));
  }
  stream.Close();
  while (const std::optional<FrameResult> result = stream.Receive()) check_result(*result);
  EXPECT_EQ(received_count, frame_count);
}

}  // namespace stereobp::test
