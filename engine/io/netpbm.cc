// Decodes PGM, PPM and PFM, and encodes PFM. A file consists of a two-character signature, three ASCII numbers, one
// whitespace character and the samples.
//
//   Signature  Channels  Third number                Samples
//   P2, P3     1, 3      maximum sample value        ASCII
//   P5, P6     1, 3      maximum sample value        1 byte, or 2 bytes big-endian if the maximum exceeds 255
//   Pf, PF     1, 3      scale (sign: byte order)    32-bit floats, bottom row first; PF is only written
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <format>
#include <span>
#include <vector>

#include "engine/core/depth.h"
#include "engine/core/grayscale.h"
#include "engine/core/text.h"
#include "engine/io/decoders.h"
#include "stereobp/errors.h"

namespace stereobp::io {
namespace {

// The constructor parses and validates the header.
class NetpbmDecoder {
 public:
  explicit NetpbmDecoder(std::string_view file_contents)
      : input_(file_contents.substr(2)),
        is_ascii_(file_contents[1] == '2' || file_contents[1] == '3'),
        channel_count_(file_contents[1] == '3' || file_contents[1] == '6' ? 3 : 1) {
    const auto width = ReadNumber<int64_t>("width");
    const auto height = ReadNumber<int64_t>("height");
    header_ = MakeValidatedHeader(width, height, file_contents[1] == 'f' ? ReadScale() : ReadMaxSampleValue());
    const size_t sample_count = static_cast<size_t>(width * height) * channel_count_;
    const size_t sample_bytes = header_.format == PixelFormat::kRgb8 ? 1 : BytesPerPixel(header_.format);
    const size_t min_data_bytes = is_ascii_ ? 2 * sample_count - 1 : sample_count * sample_bytes;
    // Windows programs end the header with "\r\n". The file length shows whether that "\n" is the first sample instead.
    const size_t separator_bytes = input_.starts_with("\r\n") && input_.size() >= min_data_bytes + 2 ? 2 : 1;
    if (input_.size() < separator_bytes + min_data_bytes) ThrowFileTooShort(kFormatName, file_contents.size(), header_);
    input_.remove_prefix(separator_bytes);
  }

  [[nodiscard]] const ImageHeader& header() const { return header_; }

  Image DecodePixels() {
    Image image(header_.size(), header_.format);
    const std::span<char> bytes(image.Row<char>(0), image.bytes().size());
    if (header_.format == PixelFormat::kFloat32) {
      ReadFloats(image);
    } else if (header_.format == PixelFormat::kMono16) {
      for (uint16_t& pixel : std::span(image.Row<uint16_t>(0), bytes.size() / 2)) {
        uint16_t samples[3] = {};
        std::generate_n(samples, channel_count_, [&] { return is_ascii_ ? ReadAsciiSample() : ReadBigEndianSample(); });
        pixel = static_cast<uint16_t>(channel_count_ == 1 ? samples[0] : Luma(samples[0], samples[1], samples[2]));
      }
    } else if (is_ascii_) {
      std::ranges::generate(bytes, [&] { return static_cast<char>(ReadAsciiSample()); });
    } else {
      input_.copy(bytes.data(), bytes.size());
    }
    return image;
  }

 private:
  static constexpr char kFormatName[] = "PGM, PPM or PFM";

  [[noreturn]] static void ThrowCorruptFile(const std::string& reason) {
    throw InvalidArgument(std::format("corrupt {}: {}", kFormatName, reason));
  }

  // `byte_count` may be npos.
  void SkipBytes(size_t byte_count) { input_.remove_prefix(std::min(byte_count, input_.size())); }

  // Skips whitespace and comments first. `name` is for the error message.
  template <class T>
  T ReadNumber(const char* name) {
    while (true) {
      SkipBytes(input_.find_first_not_of(" \t\r\n\v\f"));
      if (!input_.starts_with('#')) break;
      SkipBytes(input_.find_first_of("\r\n"));
    }
    T value = 0;
    const auto [end, error] = std::from_chars(input_.data(), input_.data() + input_.size(), value);
    if (error != std::errc()) ThrowCorruptFile(std::format("the {} is missing or not a valid number", name));
    SkipBytes(end - input_.data());
    return value;
  }

  // Returns the pixel format that the value implies.
  PixelFormat ReadMaxSampleValue() {
    max_sample_value_ = ReadNumber<uint16_t>("maximum value");
    if (max_sample_value_ == 0) ThrowCorruptFile("the maximum value is 0, but must be from 1 to 65535");
    if (max_sample_value_ > 255) return PixelFormat::kMono16;
    return channel_count_ == 1 ? PixelFormat::kMono8 : PixelFormat::kRgb8;
  }

  // The magnitude is ignored, because stereo datasets store unscaled disparities regardless of it.
  PixelFormat ReadScale() {
    has_big_endian_floats_ = !std::signbit(ReadNumber<double>("scale"));
    return PixelFormat::kFloat32;
  }

  uint16_t ReadAsciiSample() {
    const auto sample = ReadNumber<uint16_t>("next sample");
    if (sample > max_sample_value_) {
      ThrowCorruptFile(std::format("a sample is {}, which exceeds the maximum value of {}", sample, max_sample_value_));
    }
    return sample;
  }

  uint16_t ReadBigEndianSample() {
    const auto sample = static_cast<uint16_t>(static_cast<uint8_t>(input_[0]) << 8 | static_cast<uint8_t>(input_[1]));
    input_.remove_prefix(2);
    return sample;
  }

  void ReadFloats(Image& image) const {
    const size_t row_bytes = image.view().RowBytes();
    for (int y = 0; y < image.height(); ++y) {
      char* row = image.Row<char>(y);
      input_.copy(row, row_bytes, (image.height() - 1 - y) * row_bytes);
      if (!has_big_endian_floats_) continue;
      for (char* sample = row; sample != row + row_bytes; sample += 4) std::reverse(sample, sample + 4);
    }
  }

  std::string_view input_;  // The part of the file that has not been read.
  bool is_ascii_;
  int channel_count_;
  uint16_t max_sample_value_ = 0;
  bool has_big_endian_floats_ = false;
  ImageHeader header_;
};

}  // namespace

ImageHeader DecodeNetpbmHeader(std::string_view file_contents) { return NetpbmDecoder(file_contents).header(); }

Image DecodeNetpbm(std::string_view file_contents) { return NetpbmDecoder(file_contents).DecodePixels(); }

std::string EncodePfm(const ImageView& image) {
  const bool is_fixed_point = image.format == PixelFormat::kFixed16;
  const bool has_three_channels = image.format == PixelFormat::kFloat32x3;
  if (!is_fixed_point && !has_three_channels && image.format != PixelFormat::kFloat32) {
    ThrowInvalidValue("image.format", GetPixelFormatName(image.format), "FLOAT32, FLOAT32X3 or FIXED16 for a PFM file");
  }
  std::vector<int16_t> fixed_row(image.width);  // An aligned copy; the rows of a view may be unaligned.
  std::vector<float> float_row(image.width);
  const size_t row_bytes = is_fixed_point ? float_row.size() * sizeof(float) : image.RowBytes();
  std::string file_contents =
      std::format("{}\n{} {}\n-1\n", has_three_channels ? "PF" : "Pf", image.width, image.height);
  file_contents.reserve(file_contents.size() + row_bytes * image.height);
  for (int y = image.height - 1; y >= 0; --y) {
    const char* row = GetRow<char>(image, y);
    if (is_fixed_point) {
      std::memcpy(fixed_row.data(), row, image.RowBytes());
      std::ranges::transform(fixed_row, float_row.begin(), [](int16_t value) { return ConvertFixedDisparity(value); });
      row = reinterpret_cast<const char*>(float_row.data());
    }
    file_contents.append(row, row_bytes);
  }
  return file_contents;
}

}  // namespace stereobp::io
