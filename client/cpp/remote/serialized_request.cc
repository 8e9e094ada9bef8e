#include "client/cpp/remote/serialized_request.h"

#include <utility>

#include "proto/transport/framing.h"

namespace stereobp::client {

SerializedRequest::SerializedRequest(v1::MatchRequest request) {
  request.clear_deadline_ms();
  slices_ = transport::SerializeToSlices(std::move(request));
}

grpc::ByteBuffer SerializedRequest::MakeByteBuffer(uint32_t deadline_ms) const {
  std::vector<grpc::Slice> slices = slices_;
  if (deadline_ms > 0) {
    // A protobuf parser merges concatenated messages.
    v1::MatchRequest deadline_only;
    deadline_only.set_deadline_ms(deadline_ms);
    slices.emplace_back(deadline_only.SerializeAsString());
  }
  return {slices.data(), slices.size()};
}

size_t SerializedRequest::GetByteCount() const {
  size_t byte_count = 0;
  for (const grpc::Slice& slice : slices_) byte_count += slice.size();
  return byte_count;
}

}  // namespace stereobp::client
