// `stereobp calibrate`: estimates a stereo calibration from frames that show a chessboard.
#include <array>
#include <cmath>
#include <format>
#include <print>

#include "client/cli/commands/commands.h"
#include "client/cli/files/extension.h"
#include "client/cli/input/frame_source.h"
#include "client/cli/output/console.h"
#include "engine/core/text.h"
#include "engine/io/color.h"
#include "engine/io/file.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

// Returns views of the two separate images, or of the two halves of images.left.
std::array<ImageView, 2> SplitViews(const io::ImagePair& images, const InputArguments& input) {
  if (input.layout == v1::LAYOUT_SEPARATE) return {images.left.view(), images.right.view()};
  const auto [width, height] = input.GetViewSize(images.left.size());
  const ImageView left = {images.left.Row(0), width, height, images.left.view().Stride(), images.left.format()};
  ImageView right = left;
  right.data = input.layout == v1::LAYOUT_SIDE_BY_SIDE ? images.left.Row(0) + left.RowBytes() : images.left.Row(height);
  return {left, right};
}

}  // namespace

int RunCalibrate(const CalibrateArguments& arguments) {
  CheckExtension("--output", arguments.output_path, {".yml", ".yaml", ".xml"});
  const InputArguments& input = arguments.input;
  const std::unique_ptr<FrameSource> source = OpenFrameSource(input.views, input.pairing);
  OverwriteGuard guard;
  guard.AddInputs(source->info().paths);
  guard.CheckOutputs({{.flag = "--output", .path = arguments.output_path}});
  if (source->info().is_live) {
    throw InvalidArgument(std::format("{} is a camera device, but calibrate requires images or videos; record it first",
                                      input.views[0].string()));
  }
  const bool is_video = !source->info().frame_count;
  std::vector<chessboard::Detection> detections;
  ImageSize view_size;
  size_t frame_count = 0;
  for (; const std::optional<SourceFrame> frame = source->GetNextFrame(); ++frame_count) {
    try {
      io::ImagePair images = frame->load();
      images = {.left = io::ConvertToGrayscale(std::move(images.left)),
                .right = io::ConvertToGrayscale(std::move(images.right))};
      if (images.left.format() == PixelFormat::kFloat32) {
        ThrowInvalidValue("the pixel format", "FLOAT32", "an integer format");
      }
      const auto [left, right] = SplitViews(images, input);
      auto corners = chessboard::DetectCorners(left, right, arguments.board, !input.bayer_pattern.empty());
      if (!corners && is_video) continue;  // Many frames of a video do not show the board, so this is not reported.
      if (!corners) throw InvalidArgument("the whole board is not visible in both views");
      if (detections.empty()) view_size = left.size();
      if (left.size() != view_size) {
        ThrowInvalidValue("the view size", FormatSize(left.size()),
                          "that of the earlier frames, " + FormatSize(view_size));
      }
      detections.push_back({.frame_name = frame->name, .corners = std::move(*corners)});
    } catch (const InvalidArgument& error) {
      PrintMessage(std::format("skipping frame {}: {}", frame->name, error.what()));
    }
  }

  const chessboard::CalibrationResult result =
      chessboard::CalibrateStereoCamera(std::move(detections), arguments.board, view_size, arguments.distortion_model,
                                        io::GetLowercaseExtension(arguments.output_path));
  for (const std::string& name : result.outlier_frame_names) {
    PrintMessage(std::format("skipping frame {}: its reprojection error is an outlier", name));
  }
  if (result.baseline_m < 0) PrintMessage("the second camera is on the left; use the same input order when matching");
  io::WriteFile(arguments.output_path, result.file_contents);
  std::println("{} of {} pairs used: reprojection error {:.2f} px, focal length {:.1f} px, baseline {:.5g} m",
               result.used_frame_count, frame_count, result.rms_error_px, result.focal_px, std::abs(result.baseline_m));
  return 0;
}

}  // namespace stereobp::cli
