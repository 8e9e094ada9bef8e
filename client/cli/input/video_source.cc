#include "client/cli/input/video_source.h"

#include <cmath>
#include <format>

#include "client/cli/output/console.h"
#include "client/cli/video/container.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

class VideoSource final : public FrameSource {
 public:
  VideoSource(const std::vector<std::filesystem::path>& inputs, bool is_device, const video::CaptureMode& mode) {
    for (const std::filesystem::path& input : inputs) {
      readers_.push_back(is_device ? video::OpenDevice(input, mode) : video::OpenFile(input));
    }
    info_ = {.rate_hz = readers_[0]->GetRateHz(), .is_live = is_device, .paths = inputs};
    const std::optional<double> right_rate_hz = readers_.back()->GetRateHz();
    if (info_.rate_hz && right_rate_hz && std::abs(*right_rate_hz / *info_.rate_hz - 1) > 0.02) {
      throw InvalidArgument(std::format("{} has {:g} frames/s and {} has {:g}, but the rates must agree within 2%",
                                        inputs[0].string(), *info_.rate_hz, inputs[1].string(), *right_rate_hz));
    }
  }

  std::optional<SourceFrame> GetNextFrame() override {
    if (has_ended_) return std::nullopt;
    const size_t index = next_index_++;
    const std::string name = std::format("{:06}", index);
    const bool has_left = readers_[0]->GrabFrame();
    const bool has_right = readers_.size() == 1 ? has_left : readers_[1]->GrabFrame();
    has_ended_ = !has_left || !has_right;
    const std::string ended_path = info_.paths[has_left ? readers_.size() - 1 : 0];
    if (has_ended_ && (info_.is_live || index == 0)) {
      return MakeFailedFrame(name, "cannot read a frame from " + ended_path);
    }
    if (has_left != has_right) {
      return MakeFailedFrame(name,
                             std::format("{} ends after {} frames, but the other video has more", ended_path, index));
    }
    if (has_ended_) return CheckForTruncation(name, index);
    try {
      io::ImagePair pair = {.left = readers_[0]->DecodeFrame(), .right = {}};
      if (readers_.size() == 2) pair.right = readers_[1]->DecodeFrame();
      return SourceFrame{.name = name, .load = [views = std::move(pair)]() mutable { return std::move(views); }};
    } catch (const std::runtime_error& error) {
      return MakeFailedFrame(name, error.what());
    }
  }

 private:
  // Returns a failed frame if a file is truncated. Prints a warning if a file only has fewer frames than expected.
  [[nodiscard]] std::optional<SourceFrame> CheckForTruncation(const std::string& name, size_t frame_count) const {
    for (size_t i = 0; i < readers_.size(); ++i) {
      const std::string path = info_.paths[i];
      if (video::IsTruncated(path)) {
        return MakeFailedFrame(name, std::format("{} is truncated after {} frames", path, frame_count));
      }
      const double nominal_count = readers_[i]->GetNominalFrameCount();
      if (static_cast<double>(frame_count) < 0.95 * nominal_count) {
        PrintMessage(std::format(
            "read {} of about {:.0f} frames from {}; it has a variable frame rate, or is trimmed or corrupt",
            frame_count, nominal_count, path));
      }
    }
    return std::nullopt;
  }

  std::vector<std::unique_ptr<video::Reader>> readers_;
  size_t next_index_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<FrameSource> OpenVideoSource(const std::vector<std::filesystem::path>& inputs, bool is_device,
                                             const video::CaptureMode& mode) {
  return std::make_unique<VideoSource>(inputs, is_device, mode);
}

}  // namespace stereobp::cli
