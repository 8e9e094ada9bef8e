// Converts between protobuf messages and gRPC byte buffers without copying image data.
//
// Protobuf's serializer copies every bytes field, and a frame has megabytes of them. The wire format allows fields in
// any order, so each Image or PointCloud is serialized separately with its `data` field last, and the contents of that
// field become a gRPC slice that owns the original string.
#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/slice.h>

#include <functional>
#include <string>
#include <vector>

#include "proto/transport/received_bytes.h"

namespace stereobp::transport {

// Receives a `data` string after gRPC has released it, so that its memory can be reused. It may run on any thread, and
// after the channel or server has been destroyed, so it must own whatever it refers to.
using BufferRecycler = std::function<void(std::string buffer)>;

// Returns slices whose concatenation is the wire format of `message`. The `data` strings of its singular Image and
// PointCloud fields are moved into the slices; everything else is copied. Copying a slice shares its memory.
std::vector<grpc::Slice> SerializeToSlices(google::protobuf::Message&& message, const BufferRecycler& recycler = {});

// The same as SerializeToSlices, for a message that is sent once.
grpc::ByteBuffer SerializeToByteBuffer(google::protobuf::Message&& message, const BufferRecycler& recycler = {});

// Moves the contents out of `buffer` without copying them. They count against gRPC's memory quota until
// ReceivedBytes::owner is released.
ReceivedBytes ExtractBytes(grpc::ByteBuffer& buffer);

}  // namespace stereobp::transport
