// The two host image types: BasicImageView refers to pixels, and Image owns them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

namespace stereobp {

inline constexpr int kMaxImageSide = 16384;

// A kFixed16 disparity is in units of 1 / kDisparityScale pixels, which is also the precision of a kFloat32 one.
inline constexpr int kDisparityScale = 16;
inline constexpr int16_t kUnknownFixed16 = std::numeric_limits<int16_t>::min();

enum class PixelFormat : uint8_t {
  kMono8,
  kMono16,  // The data may occupy any number of the low bits.
  kBgr8,
  kRgb8,
  kFloat32,    // Output only; NaN where unknown.
  kFixed16,    // Output only; kUnknownFixed16 where unknown.
  kFloat32x3,  // Output only; x, y and z, or three NaNs where unknown.
};

constexpr int BytesPerPixel(PixelFormat format) {
  switch (format) {
    case PixelFormat::kMono8:
      return 1;
    case PixelFormat::kMono16:
    case PixelFormat::kFixed16:
      return 2;
    case PixelFormat::kBgr8:
    case PixelFormat::kRgb8:
      return 3;
    case PixelFormat::kFloat32:
      return 4;
    case PixelFormat::kFloat32x3:
      return 12;
  }
  return 0;
}

struct ImageSize {
  int width = 0;
  int height = 0;

  [[nodiscard]] constexpr size_t pixel_count() const { return static_cast<size_t>(width) * height; }

  bool operator==(const ImageSize&) const = default;
};

// A non-owning view of rows in host memory, top row first.
//
// If T is void or const void, `format` gives the pixel type, and neither `data` nor the stride needs any alignment.
// Otherwise the view is typed: a pixel is one aligned T, and `format` is ignored.
template <class T>
struct BasicImageView {
  T* data = nullptr;
  int width = 0;
  int height = 0;
  size_t stride_bytes = 0;  // 0: rows are packed.
  PixelFormat format = PixelFormat::kMono8;

  [[nodiscard]] constexpr ImageSize size() const { return {width, height}; }

  // The size of a row's pixels, without padding.
  [[nodiscard]] constexpr size_t RowBytes() const {
    if constexpr (std::is_void_v<T>) {
      return static_cast<size_t>(width) * BytesPerPixel(format);
    } else {
      return width * sizeof(T);
    }
  }
  // The distance between rows in bytes.
  [[nodiscard]] constexpr size_t Stride() const { return stride_bytes == 0 ? RowBytes() : stride_bytes; }
  // The distance between rows in elements, for a typed view.
  [[nodiscard]] constexpr ptrdiff_t pitch() const { return static_cast<ptrdiff_t>(Stride() / sizeof(T)); }

  // The first pixel of row y. `y` is not checked, so a view into a padded buffer can address the padding.
  [[nodiscard]] T* Row(int y) const {
    using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(data) + y * static_cast<ptrdiff_t>(Stride()));
  }
  // Row y, or the nearest row of the image if y is outside it.
  [[nodiscard]] T* ClampedRow(int y) const { return Row(std::clamp(y, 0, height - 1)); }

  // A mutable view converts to a read-only one, as a pointer does.
  template <class Const>
    requires(std::is_same_v<Const, const T> && !std::is_const_v<T>)
  constexpr operator BasicImageView<Const>() const {  // NOLINT(google-explicit-constructor)
    return {data, width, height, stride_bytes, format};
  }
};

using ImageView = BasicImageView<const void>;
using MutableImageView = BasicImageView<void>;

// A typed view of rows that are `pitch` elements apart. A pitch of 0 means packed rows.
template <class T>
constexpr BasicImageView<T> MakeView(T* data, int width, int height, ptrdiff_t pitch = 0) {
  return {data, width, height, (pitch == 0 ? width : pitch) * sizeof(T)};
}

// Row y of an untyped view as an array of T, which is const if the view is. The row must be aligned for T.
template <class T = uint8_t, class Void>
  requires std::is_void_v<Void>
auto* GetRow(const BasicImageView<Void>& image, int y) {
  return static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(image.Row(y));
}

// An image that owns packed rows, aligned for any pixel format. Moving it keeps its views valid.
//
// The storage is a std::string so that it can be moved into a protobuf `bytes` field without a copy.
class Image {
 public:
  Image() = default;
  // The pixels are uninitialized. `storage` is reused if its capacity suffices, and its leading bytes are kept.
  Image(ImageSize size, PixelFormat format, std::string storage = {});
  // Copies the pixels.
  explicit Image(const ImageView& source);

  Image(const Image& other) : Image(other.view()) {}
  Image(Image&&) = default;
  Image& operator=(const Image& other) { return *this = Image(other); }
  Image& operator=(Image&&) = default;

  [[nodiscard]] int width() const { return size_.width; }
  [[nodiscard]] int height() const { return size_.height; }
  [[nodiscard]] ImageSize size() const { return size_; }
  [[nodiscard]] PixelFormat format() const { return format_; }
  [[nodiscard]] bool empty() const { return storage_.empty(); }
  [[nodiscard]] const std::string& bytes() const { return storage_; }

  [[nodiscard]] ImageView view() const { return {storage_.data(), size_.width, size_.height, 0, format_}; }
  [[nodiscard]] MutableImageView mutable_view() { return {storage_.data(), size_.width, size_.height, 0, format_}; }

  // Row y as an array of T. Rows are packed, so Row(0) addresses the whole image.
  template <class T = uint8_t>
  [[nodiscard]] const T* Row(int y) const {
    return GetRow<T>(view(), y);
  }
  template <class T = uint8_t>
  [[nodiscard]] T* Row(int y) {
    return GetRow<T>(mutable_view(), y);
  }

  // Returns the storage and leaves the image empty.
  std::string ReleaseStorage();

 private:
  ImageSize size_;
  PixelFormat format_ = PixelFormat::kMono8;
  std::string storage_;
};

// Copies the pixels of `source` to `destination`, which must have the same size and format.
void CopyPixels(const ImageView& source, const MutableImageView& destination);

}  // namespace stereobp
