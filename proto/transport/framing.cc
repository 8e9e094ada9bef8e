#include "proto/transport/framing.h"

#include <google/protobuf/io/coded_stream.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::transport {
namespace {

// Returns the tag and the length that precede the contents of a bytes or message field.
std::string EncodeFieldHeader(int field_number, uint64_t content_bytes) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kLengthDelimitedWireType = 2;
  uint8_t header[16];
  uint8_t* end = CodedOutputStream::WriteTagToArray(field_number << 3 | kLengthDelimitedWireType, header);
  end = CodedOutputStream::WriteVarint64ToArray(content_bytes, end);
  return {header, end};
}

grpc::Slice MakeOwningSlice(std::string data, const BufferRecycler& recycler) {
  struct SliceStorage {
    std::string data;
    BufferRecycler recycler;
  };
  const auto destroy_storage = [](void* pointer) {
    const std::unique_ptr<SliceStorage> storage(static_cast<SliceStorage*>(pointer));
    if (storage->recycler) storage->recycler(std::move(storage->data));
  };
  auto* storage = new SliceStorage{std::move(data), recycler};
  return {storage->data.data(), storage->data.size(), destroy_storage, storage};
}

// Removes `field`, whose type is Payload, from `message` and appends its wire format to `slices`.
template <class Payload>
void MoveFieldToSlices(google::protobuf::Message& message, const google::protobuf::FieldDescriptor& field,
                       const BufferRecycler& recycler, std::vector<grpc::Slice>& slices) {
  const std::unique_ptr<Payload> payload(
      static_cast<Payload*>(message.GetReflection()->ReleaseMessage(&message, &field)));
  std::string data = std::exchange(*payload->mutable_data(), {});
  const std::string prefix = payload->SerializeAsString() + EncodeFieldHeader(Payload::kDataFieldNumber, data.size());
  slices.emplace_back(EncodeFieldHeader(field.number(), prefix.size() + data.size()) + prefix);
  if (!data.empty()) slices.push_back(MakeOwningSlice(std::move(data), recycler));
}

}  // namespace

std::vector<grpc::Slice> SerializeToSlices(google::protobuf::Message&& message, const BufferRecycler& recycler) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::vector<grpc::Slice> slices;
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->is_repeated()) continue;
    if (field->message_type() == v1::Image::descriptor()) {
      MoveFieldToSlices<v1::Image>(message, *field, recycler, slices);
    } else if (field->message_type() == v1::PointCloud::descriptor()) {
      MoveFieldToSlices<v1::PointCloud>(message, *field, recycler, slices);
    }
  }
  slices.emplace_back(message.SerializeAsString());
  return slices;
}

grpc::ByteBuffer SerializeToByteBuffer(google::protobuf::Message&& message, const BufferRecycler& recycler) {
  const std::vector<grpc::Slice> slices = SerializeToSlices(std::move(message), recycler);
  return {slices.data(), slices.size()};
}

ReceivedBytes ExtractBytes(grpc::ByteBuffer& buffer) {
  // `buffer` is declared first so that it is destroyed last. Freeing a received slice can trigger gRPC's memory quota
  // code, which crashes without an execution context. ByteBuffer's destructor creates one; Slice's does not.
  struct ReceivedStorage {
    grpc::ByteBuffer buffer;
    std::vector<grpc::Slice> slices;
  };
  const auto storage = std::make_shared<ReceivedStorage>();
  storage->buffer.Swap(&buffer);
  ReceivedBytes received = {.chunks = {}, .owner = storage};
  if (storage->buffer.Dump(&storage->slices).ok()) {
    for (const grpc::Slice& slice : storage->slices) {
      received.chunks.emplace_back(reinterpret_cast<const char*>(slice.begin()), slice.size());
    }
  }
  return received;
}

}  // namespace stereobp::transport
