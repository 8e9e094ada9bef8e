#include "proto/transport/framing.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::transport {
namespace {

std::string ConcatenateChunks(const ReceivedBytes& received) {
  std::string bytes;
  for (const std::string_view chunk : received.chunks) bytes += chunk;
  return bytes;
}

template <class Message>
void ExpectRoundTrip(const Message& message) {
  grpc::ByteBuffer buffer = SerializeToByteBuffer(Message(message));
  Message parsed;
  ASSERT_TRUE(parsed.ParseFromString(ConcatenateChunks(ExtractBytes(buffer))));
  EXPECT_EQ(parsed.SerializeAsString(), message.SerializeAsString());
  EXPECT_FALSE(buffer.Valid());
}

TEST(Framing, RoundTripsRequestsAndResponses) {
  v1::MatchRequest request;
  ExpectRoundTrip(request);
  request.set_frame_id(7);
  request.mutable_left()->set_width(200);
  request.mutable_left()->set_data(std::string(20'000, 'l'));
  request.mutable_right();  // Present, but empty.
  ExpectRoundTrip(request);

  v1::MatchResponse response;
  response.mutable_status()->set_message("message");
  response.mutable_disparity()->set_data(std::string(127, 'd'));
  response.mutable_confidence()->set_data(std::string(128, 'c'));
  response.mutable_point_cloud()->set_data(std::string(300, 'p'));
  ExpectRoundTrip(response);
}

TEST(Framing, SharesImageDataAndRecyclesItAfterTheLastReference) {
  v1::MatchResponse response;
  response.mutable_disparity()->set_data(std::string(1000, 'd'));
  const char* const pixels = response.disparity().data().data();
  std::string recycled;
  grpc::ByteBuffer buffer =
      SerializeToByteBuffer(std::move(response), [&](std::string data) { recycled = std::move(data); });
  ReceivedBytes received = ExtractBytes(buffer);
  EXPECT_TRUE(std::ranges::contains(received.chunks, pixels, [](std::string_view chunk) { return chunk.data(); }));
  EXPECT_TRUE(recycled.empty());
  received = {};
  EXPECT_EQ(static_cast<const void*>(recycled.data()), pixels);
}

}  // namespace
}  // namespace stereobp::transport
