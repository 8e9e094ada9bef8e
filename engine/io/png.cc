// Decodes and encodes PNG with libspng.
#include <spng.h>
#include <zlib.h>

#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>

#include "engine/core/grayscale.h"
#include "engine/core/text.h"
#include "engine/io/decoders.h"
#include "stereobp/errors.h"

namespace stereobp::io {
namespace {

using PngContext = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

PngContext CreatePngContext(int flags) {
  PngContext context(spng_ctx_new(flags), spng_ctx_free);
  if (!context) throw std::bad_alloc();
  return context;
}

void CheckDecodeResult(int result) {
  if (result != 0) throw InvalidArgument(std::string("corrupt PNG: ") + spng_strerror(result));
}

// spng_encode_row returns SPNG_EOI (end of image) for the last row.
void CheckEncodeResult(int result) {
  if (result != 0 && result != SPNG_EOI) {
    throw std::runtime_error(std::string("cannot encode PNG: ") + spng_strerror(result));
  }
}

// The constructor parses and validates the header.
class PngDecoder {
 public:
  // Each chunk has a CRC, so the zlib stream's Adler-32 checksum is redundant.
  explicit PngDecoder(std::string_view file_contents) : context_(CreatePngContext(SPNG_CTX_IGNORE_ADLER32)) {
    constexpr size_t kMaxMetadataBytes = 64 << 20;
    constexpr uint64_t kMaxDeflateRatio = 1032;
    CheckDecodeResult(spng_set_chunk_limits(context_.get(), kMaxMetadataBytes, kMaxMetadataBytes));
    CheckDecodeResult(spng_set_png_buffer(context_.get(), file_contents.data(), file_contents.size()));
    CheckDecodeResult(spng_get_ihdr(context_.get(), &ihdr_));
    header_ = MakeValidatedHeader(ihdr_.width, ihdr_.height,
                                  ihdr_.bit_depth == 16 ? PixelFormat::kMono16
                                  : IsGrayscale()       ? PixelFormat::kMono8
                                                        : PixelFormat::kRgb8);
    if (uint64_t{ihdr_.width} * ihdr_.height * ihdr_.bit_depth / 8 > kMaxDeflateRatio * file_contents.size()) {
      ThrowFileTooShort("PNG", file_contents.size(), header_);
    }
  }

  [[nodiscard]] const ImageHeader& header() const { return header_; }

  Image DecodePixels() {
    std::string pixels;
    if (header_.format == PixelFormat::kRgb8) {
      pixels = DecodeToFormat(ihdr_.color_type == SPNG_COLOR_TYPE_TRUECOLOR ? SPNG_FMT_PNG : SPNG_FMT_RGB8);
    } else if (ihdr_.color_type == SPNG_COLOR_TYPE_GRAYSCALE) {
      pixels = DecodeToFormat(ihdr_.bit_depth < 8 ? SPNG_FMT_G8 : SPNG_FMT_PNG);
    } else if (header_.format == PixelFormat::kMono8) {
      pixels = DecodeToSingleChannel<uint8_t>();
    } else {
      pixels = DecodeToSingleChannel<uint16_t>();
    }
    return Image(header_.size(), header_.format, std::move(pixels));
  }

 private:
  [[nodiscard]] bool IsGrayscale() const {
    return ihdr_.color_type == SPNG_COLOR_TYPE_GRAYSCALE || ihdr_.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;
  }

  // SPNG_FMT_PNG is the file's own sample layout, in native byte order.
  std::string DecodeToFormat(spng_format format) {
    size_t byte_count = 0;
    CheckDecodeResult(spng_decoded_image_size(context_.get(), format, &byte_count));
    std::string pixels(byte_count, '\0');
    CheckDecodeResult(spng_decode_image(context_.get(), pixels.data(), byte_count, format, 0));
    return pixels;
  }

  // Discards alpha and converts color to luma, in place.
  template <class Sample>
  std::string DecodeToSingleChannel() {
    std::string pixels = DecodeToFormat(SPNG_FMT_PNG);
    const size_t pixel_count = size_t{ihdr_.width} * ihdr_.height;
    const size_t pixel_bytes = pixels.size() / pixel_count;
    for (size_t i = 0; i < pixel_count; ++i) {
      Sample channels[4] = {};
      std::memcpy(channels, &pixels[i * pixel_bytes], pixel_bytes);
      const auto gray = static_cast<Sample>(IsGrayscale() ? channels[0] : Luma(channels[0], channels[1], channels[2]));
      std::memcpy(&pixels[i * sizeof(Sample)], &gray, sizeof(Sample));
    }
    pixels.resize(pixel_count * sizeof(Sample));
    return pixels;
  }

  PngContext context_;
  spng_ihdr ihdr_ = {};
  ImageHeader header_;
};

// The encoder's write callback. `output` is a std::string.
int AppendEncodedBytes(spng_ctx* /*context*/, void* output, void* data, size_t byte_count) noexcept {
  try {
    static_cast<std::string*>(output)->append(static_cast<const char*>(data), byte_count);
    return 0;
  } catch (const std::bad_alloc&) {
    return SPNG_IO_ERROR;
  }
}

}  // namespace

ImageHeader DecodePngHeader(std::string_view file_contents) { return PngDecoder(file_contents).header(); }

Image DecodePng(std::string_view file_contents) { return PngDecoder(file_contents).DecodePixels(); }

std::string EncodePng(const ImageView& image) {
  const bool is_color = image.format == PixelFormat::kRgb8;
  const bool is_16_bit = image.format == PixelFormat::kMono16;
  if (!is_color && !is_16_bit && image.format != PixelFormat::kMono8) {
    ThrowInvalidValue("image.format", GetPixelFormatName(image.format), "MONO8, MONO16 or RGB8 for a PNG file");
  }
  spng_ihdr ihdr = {};
  ihdr.width = image.width;
  ihdr.height = image.height;
  ihdr.bit_depth = is_16_bit ? 16 : 8;
  ihdr.color_type = is_color ? SPNG_COLOR_TYPE_TRUECOLOR : SPNG_COLOR_TYPE_GRAYSCALE;

  std::string file_contents;
  const PngContext context = CreatePngContext(SPNG_CTX_ENCODER);
  CheckEncodeResult(spng_set_png_stream(context.get(), AppendEncodedBytes, &file_contents));
  CheckEncodeResult(spng_set_ihdr(context.get(), &ihdr));
  // The horizontal differences of a disparity map are mostly runs of zeros, which run-length encoding handles quickly.
  CheckEncodeResult(spng_set_option(context.get(), SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_SUB));
  CheckEncodeResult(spng_set_option(context.get(), SPNG_IMG_COMPRESSION_LEVEL, 1));
  CheckEncodeResult(spng_set_option(context.get(), SPNG_IMG_COMPRESSION_STRATEGY, Z_RLE));
  CheckEncodeResult(
      spng_encode_image(context.get(), nullptr, 0, SPNG_FMT_PNG, SPNG_ENCODE_PROGRESSIVE | SPNG_ENCODE_FINALIZE));
  for (int y = 0; y < image.height; ++y) {
    CheckEncodeResult(spng_encode_row(context.get(), image.Row(y), image.RowBytes()));
  }
  return file_contents;
}

}  // namespace stereobp::io
