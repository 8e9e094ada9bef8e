// A MatchRequest that is serialized once and can be sent several times, each time with a shorter deadline. Its image
// data goes from the caller's strings to the socket without a copy.
#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/slice.h>

#include <cstdint>
#include <vector>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::client {

class SerializedRequest {
 public:
  explicit SerializedRequest(v1::MatchRequest request);

  // The result shares this object's memory. `deadline_ms` replaces the request's own value; 0 means no deadline.
  [[nodiscard]] grpc::ByteBuffer MakeByteBuffer(uint32_t deadline_ms) const;

  // Excludes the deadline_ms field.
  [[nodiscard]] size_t GetByteCount() const;

 private:
  std::vector<grpc::Slice> slices_;
};

}  // namespace stereobp::client
