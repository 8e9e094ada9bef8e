#include "client/cli/input/frame_source.h"

#include <format>

#include "client/cli/input/image_source.h"
#include "client/cli/input/video_source.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

namespace fs = std::filesystem;

enum class InputKind : uint8_t { kImages, kVideo, kDevice };

InputKind DetectInputKind(const fs::path& input) {
  std::error_code error;
  const fs::file_status status = fs::status(input, error);
  if (fs::is_character_file(status)) return InputKind::kDevice;
  if (fs::is_regular_file(status) && !io::HasImageExtension(input)) return InputKind::kVideo;
  if (!fs::exists(status) && !io::IsPathPattern(input)) throw std::system_error(error, "cannot read " + input.string());
  return InputKind::kImages;
}

}  // namespace

std::unique_ptr<FrameSource> OpenFrameSource(const std::vector<fs::path>& inputs, const PairingOptions& pairing,
                                             const video::CaptureMode& mode) {
  const InputKind kind = DetectInputKind(inputs.at(0));
  if (DetectInputKind(inputs.back()) != kind) {
    throw InvalidArgument(std::format("{} and {} must both be images, both be videos or both be devices",
                                      inputs[0].string(), inputs.back().string()));
  }
  if (kind != InputKind::kDevice && (mode.width != 0 || !mode.format.empty())) {
    throw InvalidArgument(
        std::format("--capture-size and --capture-format require a V4L2 device, but the input is {}; use --downscale "
                    "to reduce the size of other inputs",
                    inputs[0].string()));
  }
  if (kind == InputKind::kImages) return OpenImageSource(inputs, pairing);
  return OpenVideoSource(inputs, kind == InputKind::kDevice, mode);
}

}  // namespace stereobp::cli
