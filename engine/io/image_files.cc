#include "engine/io/image_files.h"

#include <glob.h>

#include <algorithm>
#include <format>
#include <functional>
#include <future>
#include <string>

#include "engine/core/text.h"
#include "engine/io/codec.h"
#include "engine/io/color.h"
#include "engine/io/file.h"
#include "stereobp/errors.h"

namespace stereobp::io {
namespace {

namespace fs = std::filesystem;

// Replaces each %d or %06d with "[0-9]*". A glob cannot express "digits only", so it checks only the first character.
std::string ConvertToGlobPattern(std::string pattern) {
  for (size_t start = pattern.find('%'); start != std::string::npos; start = pattern.find('%', start + 1)) {
    const size_t end = pattern.find_first_not_of("0123456789", start + 1);
    if (end != std::string::npos && pattern[end] == 'd') pattern.replace(start, end + 1 - start, "[0-9]*");
  }
  return pattern;
}

std::string DescribeImageFile(const fs::path& path, const Image& image) {
  return std::format("{} is {} with {} bits per sample", path.string(), FormatSize(image.size()),
                     image.format() == PixelFormat::kMono16 ? 16 : 8);
}

}  // namespace

bool HasImageExtension(const fs::path& path) {
  static constexpr std::string_view kExtensions[] = {".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".pnm", ".pfm"};
  return std::ranges::contains(kExtensions, GetLowercaseExtension(path));
}

bool IsPathPattern(const fs::path& path) {
  return ConvertToGlobPattern(path).find_first_of("*?[") != std::string::npos;
}

std::vector<fs::path> ListImages(const fs::path& directory) {
  std::vector<fs::path> paths = ListDirectory(directory);
  std::erase_if(paths, std::not_fn(HasImageExtension));
  return paths;
}

std::vector<fs::path> FindImages(const fs::path& input) {
  if (fs::is_directory(input)) return ListImages(input);
  if (fs::exists(input)) return {input};
  glob_t matches = {};
  glob(ConvertToGlobPattern(input).c_str(), GLOB_NOSORT | GLOB_TILDE, nullptr, &matches);
  std::vector<fs::path> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  std::erase_if(paths, std::not_fn(HasImageExtension));
  SortInNaturalOrder(paths);
  return paths;
}

Image ReadImage(const fs::path& path) {
  const std::string file_contents = ReadFile(path, size_t{2} << 30);
  try {
    return DecodeImage(file_contents);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(path.string() + ": " + error.what());
  }
}

ImagePair ReadImagePair(const fs::path& left_path, const fs::path& right_path) {
  std::future<Image> right_image = std::async(std::launch::async, ReadImage, right_path);
  ImagePair pair = {.left = ReadImage(left_path), .right = right_image.get()};
  if (pair.left.format() == PixelFormat::kFloat32 || pair.right.format() == PixelFormat::kFloat32) {
    throw InvalidArgument((pair.left.format() == PixelFormat::kFloat32 ? left_path : right_path).string() +
                          " contains floats, but a view must be a PNG, JPEG, PGM or PPM image");
  }
  if (pair.left.format() != pair.right.format()) {
    pair = {.left = ConvertToGrayscale(std::move(pair.left)), .right = ConvertToGrayscale(std::move(pair.right))};
  }
  if (pair.left.size() != pair.right.size() || pair.left.format() != pair.right.format()) {
    throw InvalidArgument(std::format("the views differ: {}, but {}", DescribeImageFile(left_path, pair.left),
                                      DescribeImageFile(right_path, pair.right)));
  }
  return pair;
}

}  // namespace stereobp::io
