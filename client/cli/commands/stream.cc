// `stereobp stream`: matches a sequence of frames.
//
// Reading, matching and writing are pipelined. A sender thread starts asynchronous loads several frames ahead and sends
// the frames in order, which keeps the stream's window full. The main thread receives the results, starts an
// asynchronous write for each, and waits for a write only once several newer ones are pending.
#include <algorithm>
#include <atomic>
#include <deque>
#include <format>
#include <future>
#include <mutex>
#include <print>
#include <thread>
#include <utility>

#include "client/cli/commands/commands.h"
#include "client/cli/files/visualization.h"
#include "client/cli/input/frame_source.h"
#include "client/cli/input/object_mask_sequence.h"
#include "client/cli/messages.h"
#include "client/cli/output/color_range_selector.h"
#include "client/cli/output/console.h"
#include "client/cli/output/corrected_calibration_file.h"
#include "client/cli/output/frame_error_log.h"
#include "client/cli/output/iteration_csv.h"
#include "client/cli/output/progress_bar.h"
#include "client/cli/stop_signal.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

// Throws InvalidArgument if an output of the frame, or of the whole stream, would overwrite an input or another output.
void CheckFrameOutputs(const OverwriteGuard& guard, const StreamArguments& arguments, const std::string& frame_name) {
  OutputFiles files = arguments.outputs.GetFrameFiles(frame_name);
  files.corrected_calibration = arguments.corrected_calibration_path;
  std::vector<OutputPath> paths = files.ListPaths("--pictures");
  paths.push_back({.flag = "--video", .path = arguments.preview.video_path});
  guard.CheckOutputs(paths);
}

// Checks the outputs of all frames whose names are known in advance, and creates the output directories. Returns the
// guard for the frames of a video or a device.
OverwriteGuard PrepareOutputs(const StreamArguments& arguments, const SourceInfo& source,
                              const std::optional<ObjectMaskSequence>& masks) {
  std::vector<std::filesystem::path> sequence_files;
  if (source.left_images) sequence_files = source.paths;
  if (masks && !is_regular_file(arguments.input.object_mask)) sequence_files.append_range(masks->files());
  OverwriteGuard guard = arguments.overwrite_guard;
  guard.AddInputs(arguments.input.ListPaths());
  guard.AddInputs(sequence_files);
  for (const std::string& name : source.frame_names) CheckFrameOutputs(guard, arguments, name);
  arguments.outputs.CreateDirectories(sequence_files);
  return guard;
}

class StreamProcessor {
 public:
  StreamProcessor(FrameSource& source, RequestBuilder& builder, Stream& stream, Preview& preview,
                  std::optional<ObjectMaskSequence> masks, const OverwriteGuard& guard, const v1::Params& params,
                  const StreamArguments& arguments)
      : source_(source),
        masks_(std::move(masks)),
        guard_(guard),
        builder_(builder),
        stream_(stream),
        preview_(preview),
        arguments_(arguments),
        color_range_selector_(params),
        calibration_file_(arguments.corrected_calibration_path),
        progress_bar_(source.info().frame_count) {}

  FrameStatistics ProcessAllFrames() {
    SendAndReceive(
        stream_, [this] { SendAllFrames(); }, [this](FrameResult result) { HandleResult(std::move(result)); });
    while (!pending_writes_.empty()) FinishOldestWrite();
    preview_.Finish();
    progress_bar_.Erase();
    PrintMessages(error_log_.SummarizeRepeats());
    return statistics_;
  }

  void WriteCorrectedCalibration() const { calibration_file_.Write(builder_.calibration()); }

  // Whether standard output contains the iteration CSV.
  [[nodiscard]] bool printed_csv() const { return printed_csv_; }

 private:
  struct PendingRead {
    std::string frame_name;
    std::future<io::ImagePair> views;
  };

  struct WrittenFrame {
    FrameResult result;
    std::optional<Image> visualization = {};  // For the preview.
  };

  struct PendingWrite {
    std::string frame_name;
    std::future<WrittenFrame> frame;
  };

  [[nodiscard]] bool ShouldStop() const { return GetStopSignal() != 0 || window_closed_; }

  // Runs on the sender thread.
  void SendAllFrames() {
    const SourceInfo& info = source_.info();
    // Without --rate, a window plays a video at the video's own frame rate.
    const SendOptions playback = {.rate_hz = info.rate_hz};
    const SendOptions& timing = !arguments_.send.rate_hz && preview_.has_window() ? playback : arguments_.send;
    // A live source determines the timing itself, and reading ahead would only add latency.
    const size_t read_ahead = info.is_live ? 1 : pipeline_depth_;
    std::deque<PendingRead> reads;
    const auto start = std::chrono::steady_clock::now();
    for (uint64_t frame_id = 0;; ++frame_id) {
      while (reads.size() < read_ahead && frame_id + reads.size() < arguments_.max_frame_count) {
        std::optional<SourceFrame> frame = source_.GetNextFrame();
        if (!frame) break;
        reads.push_back(
            {.frame_name = std::move(frame->name), .views = std::async(std::launch::async, std::move(frame->load))});
      }
      if (reads.empty() || ShouldStop()) return;
      if (!info.is_live) std::this_thread::sleep_until(start + timing.GetSendOffset(static_cast<double>(frame_id)));
      SendFrame(frame_id, std::move(reads.front()));
      reads.pop_front();
    }
  }

  // A read error fails only this frame. Any other exception ends the run.
  void SendFrame(uint64_t frame_id, PendingRead read) {
    if (!source_.info().left_images) CheckFrameOutputs(guard_, arguments_, read.frame_name);
    io::ImagePair views;
    v1::ObjectMask object_mask;
    try {
      views = read.views.get();
      if (masks_) object_mask = LoadObjectMask(masks_->GetPath(frame_id), read.frame_name);
    } catch (const std::exception& error) {
      ReportFailure(read.frame_name, error.what());
      return;
    }
    v1::MatchRequest request = builder_.BuildRequest(std::move(views));
    if (masks_) *request.mutable_objects() = std::move(object_mask);
    request.set_frame_id(frame_id);
    request.set_deadline_ms(arguments_.send.deadline_ms);
    arguments_.outputs.GetFrameFiles(read.frame_name).SelectOutputs(request);
    {
      const std::lock_guard lock(mutex_);
      in_flight_names_.push_back(std::move(read.frame_name));
    }
    stream_.Send(std::move(request));
  }

  v1::ObjectMask LoadObjectMask(const std::filesystem::path& path, const std::string& frame_name) {
    const InputArguments& input = arguments_.input;
    const Image mask = ReadObjectMask(path);
    if (HasOnlyNonVehicleLabels(mask, input.label_encoding)) {
      const std::lock_guard lock(mutex_);
      PrintMessages(error_log_.AddError(frame_name, kNoVehicleWarning));
    }
    return MakeObjectMaskMessage(mask, input.label_encoding);
  }

  // Runs on the main thread: reports the result and starts writing its files.
  void HandleResult(FrameResult result) {
    std::unique_lock lock(mutex_);
    std::string frame_name = std::move(in_flight_names_.front());
    in_flight_names_.pop_front();
    PrintMessages(error_log_.AddResponse(frame_name, result.response));
    PrintIterations(result.response);
    progress_bar_.Update(result.response.frame_id() + 1, result.latency);
    lock.unlock();

    const bool is_ok = IsOk(result.response);
    const bool has_preview = is_ok && preview_.is_enabled();
    const bool has_visualization = has_preview || (is_ok && !arguments_.outputs.visualization.empty());
    const DisparityRange color_range =
        has_visualization ? color_range_selector_.SelectRange(result.response) : DisparityRange();
    calibration_file_.AddResponse(result.response);
    auto write_frame = [=, files = arguments_.outputs.GetFrameFiles(frame_name),
                        frame = WrittenFrame{std::move(result)}]() mutable {
      if (is_ok) files.WriteResponse(frame.result.response, color_range);
      if (has_preview) frame.visualization = VisualizeDisparity(GetDisparity(frame.result.response), color_range);
      return std::move(frame);
    };
    pending_writes_.push_back(
        {.frame_name = std::move(frame_name), .frame = std::async(std::launch::async, std::move(write_frame))});
    // With a window, each frame is presented immediately to minimize display latency.
    if (pending_writes_.size() > (preview_.has_window() ? 0 : pipeline_depth_)) FinishOldestWrite();
  }

  // A result that its file format cannot represent fails only that frame. A file system error ends the run.
  void FinishOldestWrite() {
    PendingWrite write = std::move(pending_writes_.front());
    pending_writes_.pop_front();
    try {
      const auto [result, visualization] = write.frame.get();
      if (visualization && !preview_.PresentFrame(visualization->view())) window_closed_ = true;
      const std::lock_guard lock(mutex_);
      if (WasInvalidated(result.response)) {
        statistics_.AddFailure();
      } else {
        statistics_.AddResponse(result.response, result.latency);
      }
    } catch (const InvalidArgument& error) {
      ReportFailure(write.frame_name, error.what());
    }
  }

  void ReportFailure(const std::string& frame_name, const char* message) {
    const std::lock_guard lock(mutex_);
    statistics_.AddFailure();
    PrintMessages(error_log_.AddError(frame_name, message));
  }

  // The next two functions require mutex_ while the sender thread is running.
  void PrintIterations(const v1::MatchResponse& response) {
    if (response.iterations().empty()) return;
    progress_bar_.Erase();
    if (!std::exchange(printed_csv_, true)) std::println("frame,{}", kIterationCsvHeader);
    std::print("{}", FormatIterationCsv(response, std::format("{},", response.frame_id())));
  }

  void PrintMessages(const std::vector<std::string>& messages) {
    if (!messages.empty()) progress_bar_.Erase();
    std::ranges::for_each(messages, PrintMessage);
  }

  FrameSource& source_;
  const std::optional<ObjectMaskSequence> masks_;
  const OverwriteGuard& guard_;
  RequestBuilder& builder_;
  Stream& stream_;
  Preview& preview_;
  const StreamArguments& arguments_;
  const size_t pipeline_depth_ = std::clamp(AvailableCores(), 2, 16);  // Limits the pending reads and pending writes.
  ColorRangeSelector color_range_selector_;
  CorrectedCalibrationFile calibration_file_;
  std::deque<PendingWrite> pending_writes_;
  std::atomic<bool> window_closed_ = false;

  std::mutex mutex_;  // Guards the members below.
  std::deque<std::string> in_flight_names_;
  FrameErrorLog error_log_;
  FrameStatistics statistics_;
  ProgressBar progress_bar_;
  bool printed_csv_ = false;
};

}  // namespace

int RunStream(Client& client, const v1::Params& params, const StreamArguments& arguments) {
  constexpr double kDefaultVideoRateHz = 30;
  RequestBuilder builder(params, arguments.input, arguments.outputs.GetFrameFiles("").RequiresMetricScale());
  video::CaptureMode capture = arguments.capture;
  capture.rate_hz = arguments.send.rate_hz;
  const std::unique_ptr<FrameSource> source = OpenFrameSource(arguments.input.views, arguments.input.pairing, capture);
  const SourceInfo& info = source->info();
  std::optional<ObjectMaskSequence> masks;
  if (!arguments.input.object_mask.empty()) masks.emplace(arguments.input.object_mask, info, arguments.input.pairing);
  const OverwriteGuard guard = PrepareOutputs(arguments, info, masks);

  InstallStopSignalHandlers();
  const std::optional<double> video_rate_hz = capture.rate_hz && !info.is_live ? capture.rate_hz : info.rate_hz;
  Preview preview(arguments.preview, video_rate_hz.value_or(kDefaultVideoRateHz));
  StreamOptions options = arguments.send.stream;
  options.live = options.live || info.is_live;
  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<Stream> stream = client.OpenStream(options);
  StreamProcessor processor(*source, builder, *stream, preview, std::move(masks), guard, params, arguments);
  const FrameStatistics statistics = processor.ProcessAllFrames();

  std::println(processor.printed_csv() ? stderr : stdout, "{}",
               statistics.FormatSummary(std::chrono::steady_clock::now() - start));
  processor.WriteCorrectedCalibration();
  if (GetStopSignal() != 0) return 128 + GetStopSignal();
  return statistics.failed_count() == 0 ? 0 : 1;
}

}  // namespace stereobp::cli
