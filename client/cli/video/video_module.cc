// The module stereobp-video.so: video files and V4L2 devices, implemented with OpenCV's videoio.
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/videoio.hpp>
#include <stdexcept>
#include <system_error>

#include "client/cli/video/bgr.h"
#include "client/cli/video/container.h"
#include "client/cli/video/modules.h"

namespace stereobp::cli::video {
namespace {

namespace fs = std::filesystem;

int ParseFourCc(std::string code) {
  code.resize(4, ' ');
  return cv::VideoWriter::fourcc(code[0], code[1], code[2], code[3]);
}

// Throws std::system_error, naming `display_path`, if `path` cannot be opened. OpenCV does not report why an open
// fails.
void CheckAccess(const fs::path& path, int flags, const fs::path& display_path) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot open " + display_path.string());
  close(descriptor);
}

class CaptureReader final : public Reader {
 public:
  CaptureReader(const fs::path& path, cv::VideoCaptureAPIs api) : path_(path) {
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    CheckAccess(path, api == cv::CAP_V4L2 ? O_RDWR : O_RDONLY, path);
    // The path is made absolute so that FFmpeg cannot interpret it as a URL.
    if (capture_.open(fs::absolute(path), api)) return;
    throw std::runtime_error(path.string() + (api == cv::CAP_V4L2 ? " is not a V4L2 camera, or is in use"
                                                                  : " is not a video, or is corrupt"));
  }

  // OpenCV silently substitutes another mode for an unsupported one, so the size and format are read back.
  void SetMode(const CaptureMode& mode) {
    if (!mode.format.empty()) capture_.set(cv::CAP_PROP_FOURCC, ParseFourCc(mode.format));
    if (mode.width != 0) {
      capture_.set(cv::CAP_PROP_FRAME_WIDTH, mode.width);
      capture_.set(cv::CAP_PROP_FRAME_HEIGHT, mode.height);
      if (capture_.get(cv::CAP_PROP_FRAME_WIDTH) != mode.width ||
          capture_.get(cv::CAP_PROP_FRAME_HEIGHT) != mode.height) {
        ThrowUnsupportedMode(std::format("--capture-size {}x{}", mode.width, mode.height));
      }
    }
    if (!mode.format.empty() && capture_.get(cv::CAP_PROP_FOURCC) != ParseFourCc(mode.format))
      ThrowUnsupportedMode("--capture-format " + mode.format);
    if (mode.rate_hz) capture_.set(cv::CAP_PROP_FPS, *mode.rate_hz);
  }

  bool GrabFrame() override { return capture_.grab(); }

  Image DecodeFrame() override {
    if (!capture_.retrieve(bgr_) || bgr_.type() != CV_8UC3) {
      throw std::runtime_error("cannot decode a frame of " + path_.string());
    }
    Image image({bgr_.cols, bgr_.rows}, PixelFormat::kRgb8);
    cv::cvtColor(bgr_, cv::Mat(bgr_.size(), CV_8UC3, image.Row(0)), cv::COLOR_BGR2RGB);
    return image;
  }

  [[nodiscard]] std::optional<double> GetRateHz() const override {
    const double rate_hz = capture_.get(cv::CAP_PROP_FPS);
    return rate_hz >= 0.01 && rate_hz <= 1000 ? std::optional(rate_hz) : std::nullopt;
  }

  [[nodiscard]] double GetNominalFrameCount() const override { return capture_.get(cv::CAP_PROP_FRAME_COUNT); }

 private:
  [[noreturn]] void ThrowUnsupportedMode(const std::string& setting) const {
    throw std::runtime_error(std::format(
        "{0} does not support {1}; `v4l2-ctl -d {0} --list-formats-ext` lists its modes", path_.string(), setting));
  }

  const fs::path path_;
  cv::VideoCapture capture_;
  cv::Mat bgr_;
};

class FileWriter final : public Writer {
 public:
  FileWriter(const fs::path& path, double rate_hz)
      : path_(path),
        temporary_path_(
            fs::absolute(path).replace_filename(std::format(".stereobp-{}{}", getpid(), path.extension().string()))),
        rate_hz_(std::clamp(rate_hz, 1.0, 240.0)) {
    fs::create_directories(temporary_path_.parent_path());
    CheckAccess(temporary_path_, O_WRONLY | O_CREAT | O_EXCL, path);
  }
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  ~FileWriter() override {
    std::error_code ignored;  // Unless Finish has succeeded, another exception is already propagating.
    if (CloseEncoder()) fs::rename(temporary_path_, path_, ignored);
    fs::remove(temporary_path_, ignored);
  }

  void WriteFrame(const ImageView& image) override {
    cv::Mat bgr = ConvertToBgr(image);
    // Chroma subsampling requires an even width and height.
    cv::copyMakeBorder(bgr, bgr, 0, bgr.rows % 2, 0, bgr.cols % 2, cv::BORDER_REPLICATE);
    if (frame_count_++ == 0) OpenEncoder(bgr.size());
    if (bgr.size() != size_) cv::resize(bgr, bgr, size_);
    writer_.write(bgr);
  }

  void Finish() override {
    if (frame_count_ == 0) return;
    if (!CloseEncoder())
      throw std::runtime_error(
          std::format("cannot write all {} frames to {}; the disk may be full", frame_count_, path_.string()));
    fs::rename(temporary_path_, path_);
  }

 private:
  // Prefers H.264, which browsers and phones play, or MJPEG for AVI. Falls back to MPEG-4, which every FFmpeg build
  // has.
  void OpenEncoder(cv::Size size) {
    size_ = size;
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    const bool is_avi = strcasecmp(path_.extension().c_str(), ".avi") == 0;
    for (const char* fourcc : {is_avi ? "MJPG" : "avc1", "mp4v"}) {
      if (writer_.open(temporary_path_, cv::CAP_FFMPEG, ParseFourCc(fourcc), rate_hz_, size)) return;
    }
    throw std::runtime_error(std::format("cannot encode {} at {}x{}", path_.string(), size.width, size.height));
  }

  // Returns whether the file is complete. OpenCV does not report write errors, so the packets are read back and
  // counted. The container's frame count is unreliable: Matroska's is derived from a duration that a failed write
  // leaves intact.
  bool CloseEncoder() {
    if (!writer_.isOpened()) return false;
    writer_.release();
    constexpr int kUndecodedPackets = -1;
    cv::VideoCapture capture(temporary_path_, cv::CAP_FFMPEG, {cv::CAP_PROP_FORMAT, kUndecodedPackets});
    int packet_count = 0;
    while (capture.grab()) ++packet_count;
    return packet_count == frame_count_ && !IsTruncated(temporary_path_);
  }

  const fs::path path_;
  const fs::path temporary_path_;
  const double rate_hz_;
  cv::VideoWriter writer_;
  cv::Size size_;
  int frame_count_ = 0;
};

std::unique_ptr<Reader> MakeFileReader(const fs::path& path) {
  return std::make_unique<CaptureReader>(path, cv::CAP_FFMPEG);
}

std::unique_ptr<Reader> MakeDeviceReader(const fs::path& path, const CaptureMode& mode) {
  auto reader = std::make_unique<CaptureReader>(path, cv::CAP_V4L2);
  reader->SetMode(mode);
  return reader;
}

std::unique_ptr<Writer> MakeFileWriter(const fs::path& path, double rate_hz) {
  return std::make_unique<FileWriter>(path, rate_hz);
}

}  // namespace

extern "C" const VideoModule kStereobpVideo = {
    .open_file = MakeFileReader, .open_device = MakeDeviceReader, .create_file = MakeFileWriter};

}  // namespace stereobp::cli::video
