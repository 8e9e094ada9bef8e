#include "server/session/request_decoder.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>

#include <deque>
#include <format>
#include <vector>

namespace stereobp::server {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;

// Calls `reader` with a stream over the concatenation of `chunks`.
template <class Reader>
bool ReadChunks(std::span<const std::string_view> chunks, const Reader& reader) {
  std::deque<io::ArrayInputStream> arrays;
  std::vector<io::ZeroCopyInputStream*> streams;
  for (const std::string_view chunk : chunks) {
    streams.push_back(&arrays.emplace_back(chunk.data(), static_cast<int>(chunk.size())));
  }
  io::ConcatenatingInputStream stream(streams.data(), static_cast<int>(streams.size()));
  return reader(stream);
}

// Scans a message without storing it, and adds the sizes of its bytes fields to `payload_bytes`. Returns false if it is
// malformed, or as soon as the size of everything else exceeds kMaxEnvelopeBytes.
bool ScanMessage(io::CodedInputStream& input, const Descriptor& type, int& payload_bytes) {
  while (const uint32_t tag = input.ReadTag()) {
    const FieldDescriptor* field = WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED
                                       ? type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag))
                                       : nullptr;
    int size = 0;
    if (field != nullptr && field->type() == FieldDescriptor::TYPE_BYTES) {
      if (!input.ReadVarintSizeAsInt(&size) || !input.Skip(size)) return false;
      payload_bytes += size;
    } else if (field != nullptr && field->type() == FieldDescriptor::TYPE_MESSAGE) {
      if (!input.ReadVarintSizeAsInt(&size)) return false;
      const io::CodedInputStream::Limit outer_limit = input.PushLimit(size);
      if (!ScanMessage(input, *field->message_type(), payload_bytes)) return false;
      input.PopLimit(outer_limit);
    } else if (!WireFormatLite::SkipField(&input, tag)) {
      return false;
    }
    if (input.CurrentPosition() - payload_bytes > kMaxEnvelopeBytes) return false;
  }
  return input.ConsumedEntireMessage();
}

}  // namespace

DecodedRequest DecodeRequest(std::span<const std::string_view> chunks) {
  DecodedRequest decoded;
  for (const std::string_view chunk : chunks) decoded.encoded_bytes += chunk.size();
  const auto scan = [](io::ZeroCopyInputStream& stream) {
    io::CodedInputStream input(&stream);
    int payload_bytes = 0;
    return ScanMessage(input, *v1::MatchRequest::descriptor(), payload_bytes);
  };
  const auto parse = [&](io::ZeroCopyInputStream& stream) { return decoded.request.ParseFromZeroCopyStream(&stream); };
  if (!ReadChunks(chunks, scan) || !ReadChunks(chunks, parse)) {
    decoded.error = std::format(
        "the request's {} bytes must be a well-formed MatchRequest with at most {} bytes outside image data",
        decoded.encoded_bytes, kMaxEnvelopeBytes);
  }
  return decoded;
}

}  // namespace stereobp::server
