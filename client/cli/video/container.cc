#include "client/cli/video/container.h"

#include <array>
#include <bit>
#include <cstdint>
#include <fstream>
#include <string_view>

namespace stereobp::cli::video {
namespace {

uint64_t ParseBigEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

// Each supported container is a sequence of top-level chunks: RIFF chunks, EBML elements or MP4 boxes. Returns the size
// in bytes, including the header, of the chunk whose first 16 bytes are `header`. Returns 0 if the chunk is not
// recognized or its size is unspecified.
uint64_t ParseChunkSize(std::string_view header) {
  if (header.starts_with("RIFF")) {
    const uint64_t payload_bytes = std::byteswap<uint32_t>(ParseBigEndian(header.substr(4, 4)));
    return payload_bytes == UINT32_MAX ? 0 : 8 + payload_bytes;
  }
  // Matroska's EBML header and segment. The size is a variable-length integer, whose leading zeros encode its length.
  if (header.starts_with("\x1A\x45\xDF\xA3") || header.starts_with("\x18\x53\x80\x67")) {
    const int size_field_bytes = std::countl_zero(static_cast<uint8_t>(header[4])) + 1;
    const uint64_t value_mask = (uint64_t{1} << 7 * size_field_bytes) - 1;
    const uint64_t payload_bytes = ParseBigEndian(header.substr(4, size_field_bytes)) & value_mask;
    return payload_bytes == value_mask ? 0 : 4 + size_field_bytes + payload_bytes;
  }
  for (const char* box_type : {"ftyp", "moov", "mdat", "moof", "sidx", "free", "skip", "wide", "uuid", "meta"}) {
    if (header.substr(4, 4) != box_type) continue;
    const uint64_t box_bytes = ParseBigEndian(header.substr(0, 4));
    return box_bytes == 1 ? ParseBigEndian(header.substr(8, 8)) : box_bytes;  // 1: a 64-bit size follows the type.
  }
  return 0;
}

}  // namespace

bool IsTruncated(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 16> header = {};
  for (uint64_t offset = 0, file_bytes = file_size(path); file.seekg(offset).read(header.data(), header.size());) {
    const uint64_t chunk_bytes = ParseChunkSize({header.data(), header.size()});
    if (chunk_bytes == 0) return false;
    if (chunk_bytes > file_bytes - offset) return true;
    offset += chunk_bytes;
  }
  return false;
}

}  // namespace stereobp::cli::video
