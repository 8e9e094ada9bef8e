// A libFuzzer target for the file readers: calibration files and images.
#include "tests/engine/camera/calibration/files_fuzzer.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/io/codec.h"
#include "stereobp/calibration_files.h"
#include "stereobp/errors.h"

namespace stereobp::test {
namespace {

void FuzzImage(std::string_view bytes) {
  const io::ImageHeader header = io::DecodeImageHeader(bytes);
  if (header.size().pixel_count() > 1 << 20) return;
  const Image image = io::DecodeImage(bytes);
  if (image.size() != header.size() || image.format() != header.format) {
    throw std::logic_error("the size or format from DecodeImage differs from that of DecodeImageHeader");
  }
}

void FuzzCalibration(std::string_view bytes) {
  std::vector<CalibrationFile> files;
  for (size_t start = 0; start <= bytes.size(); start += files.back().text.size() + 1) {
    files.push_back({"file", std::string(bytes.substr(start, bytes.find('\f', start) - start))});
  }
  // The options depend on the input's length, so that mutations vary them too.
  const bool is_zed = bytes.contains("_CAM_");
  CalibrationFileOptions options = {.width = is_zed ? 672 : 640,
                                    .height = is_zed ? 376 : 480,
                                    .prefer_color_cameras = bytes.size() % 2 == 1,
                                    .already_rectified = bytes.size() % 7 == 6};
  if (bytes.size() % 5 == 4) options.cameras = {2, 0};
  const Calibration calibration = ParseCalibrationFiles(files, options).calibration;
  const std::vector<double> lengths = calibration.rectified ? std::vector{calibration.rectified->baseline_m}
                                                            : calibration.right_from_left.value().translation_m;
  if (std::ranges::none_of(lengths, [](double length) { return std::isnormal(length); })) {
    throw std::logic_error("ParseCalibrationFiles returned a calibration without a finite, non-zero baseline");
  }
}

}  // namespace

bool FuzzFiles(std::string_view bytes) {
  try {
    (io::DetectFileFormat(bytes) ? FuzzImage : FuzzCalibration)(bytes);
  } catch (const InvalidArgument&) {
    return false;
  }
  return true;
}

}  // namespace stereobp::test

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stereobp::test::FuzzFiles({reinterpret_cast<const char*>(data), size});
  return 0;
}
