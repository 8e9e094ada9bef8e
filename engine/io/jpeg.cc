// Decodes JPEG with libjpeg-turbo.
#include <turbojpeg.h>

#include <memory>
#include <new>

#include "engine/io/decoders.h"
#include "stereobp/errors.h"

namespace stereobp::io {
namespace {

// The constructor parses and validates the header.
class JpegDecoder {
 public:
  explicit JpegDecoder(std::string_view file_contents)
      : handle_(tjInitDecompress(), tjDestroy),
        file_data_(reinterpret_cast<const unsigned char*>(file_contents.data())),
        file_bytes_(file_contents.size()) {
    if (!handle_) throw std::bad_alloc();
    int width = 0;
    int height = 0;
    int subsampling = 0;
    int color_space = 0;
    CheckResult(
        tjDecompressHeader3(handle_.get(), file_data_, file_bytes_, &width, &height, &subsampling, &color_space));
    header_ = MakeValidatedHeader(width, height, color_space == TJCS_GRAY ? PixelFormat::kMono8 : PixelFormat::kRgb8);
    // Huffman coding needs at least one bit for each block of 8x8 pixels.
    constexpr int64_t kMaxPixelsPerByte = 8 * 8 * 8;
    if (int64_t{width} * height > kMaxPixelsPerByte * std::ssize(file_contents)) {
      ThrowFileTooShort("JPEG", file_bytes_, header_);
    }
  }

  [[nodiscard]] const ImageHeader& header() const { return header_; }

  Image DecodePixels() {
    Image image(header_.size(), header_.format);
    CheckResult(tjDecompress2(handle_.get(), file_data_, file_bytes_, image.Row(0), header_.width, /*pitch=*/0,
                              header_.height, header_.format == PixelFormat::kMono8 ? TJPF_GRAY : TJPF_RGB,
                              TJFLAG_LIMITSCANS | TJFLAG_STOPONWARNING));
    return image;
  }

 private:
  // Warnings are errors too: after a warning, libjpeg substitutes arbitrary values for the pixels it cannot decode.
  void CheckResult(int result) const {
    if (result != 0) {
      throw InvalidArgument(std::string("corrupt or unsupported JPEG: ") + tjGetErrorStr2(handle_.get()));
    }
  }

  std::unique_ptr<void, decltype(&tjDestroy)> handle_;
  const unsigned char* file_data_;
  size_t file_bytes_;
  ImageHeader header_;
};

}  // namespace

ImageHeader DecodeJpegHeader(std::string_view file_contents) { return JpegDecoder(file_contents).header(); }

Image DecodeJpeg(std::string_view file_contents) { return JpegDecoder(file_contents).DecodePixels(); }

}  // namespace stereobp::io
