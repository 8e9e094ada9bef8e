#include "client/cli/flags/subcommand_flags.h"

#include <algorithm>
#include <filesystem>

#include "client/cli/flags/flag_types.h"
#include "client/cli/flags/help_formatter.h"
#include "client/cli/flags/input_flags.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

void AddSendFlags(CLI::App& app, SendOptions& options) {
  BeginSection(app, kStreamingSection);
  app.add_option("--rate", options.rate_hz, "Frames per second to send. Default: as fast as they are matched")
      ->type_name("FPS")
      ->check(MakeRangeValidator(0.01, 1e6));
  app.add_flag("--live", options.stream.live, "Drop older frames when matching is slower than the input")
      ->needs("--rate");
  app.add_option("--deadline-ms", options.deadline_ms,
                 "Drop a frame that has waited, or run, this long. Default: no deadline")
      ->type_name("MS")
      ->check(MakeRangeValidator(0, 1e9));
  AddEnumFlag(app, "--priority", options.stream.priority, "Scheduling priority on a busy server. Default: normal");
  app.add_option("--window", options.stream.window, "Maximum number of frames in flight")
      ->type_name("N")
      ->capture_default_str()
      ->check(MakeRangeValidator(1, 4096));
  app.add_flag("--spread", options.stream.spread, "Balance the frames over all servers that the address resolves to");
}

void AddDatasetFlags(CLI::App& app, DatasetArguments& dataset) {
  app.add_option("DIR", dataset.directories, "One or more dataset or scene directories")->required();
  app.add_option("--truth-scale", dataset.scene_options.ground_truth_scale,
                 "Ground-truth sample value of one pixel of disparity. Required for 8-bit files; 256 by default for "
                 "16-bit files")
      ->type_name("NUMBER")
      ->check(MakeRangeValidator(0.001, 65535));
  app.add_flag("--occluded", dataset.scene_options.include_occluded,
               "Also evaluate pixels that are occluded in the right view");
  app.add_option("--split", dataset.split_path,
                 "The scenes' locations and parts. Default: derived from the scene names")
      ->type_name("FILE");
}

// Throws InvalidArgument unless a flag of the outputs section was given.
void CheckHasOutput(const CLI::App& app) {
  const auto is_given_output = [](const CLI::Option* option) {
    return option->get_group() == kOutputsSection && !option->empty();
  };
  if (std::ranges::any_of(app.get_options(), is_given_output)) return;
  throw InvalidArgument("at least one output flag is required, such as --output, --picture, --depth or --cloud");
}

// Adds the flag to the outputs section. The finalizer throws InvalidArgument if `input` rules out a drift correction.
FlagFinalizer AddCorrectedCalibrationFlag(CLI::App& app, std::filesystem::path& path, const InputArguments& input) {
  app.add_option("--corrected-calibration", path, "The calibration with the drift undone, for use with --calibration")
      ->type_name("JSON");
  return [&path, &input] {
    if (path.empty()) return;
    if (!input.calibration.IsSpecified()) {
      throw InvalidArgument("--corrected-calibration requires --calibration, or --focal-length and --baseline");
    }
    if (!input.correct_drift || input.checks == v1::CHECKS_OFF) {
      throw InvalidArgument("--corrected-calibration excludes --no-correct-drift and --checks off");
    }
  };
}

}  // namespace

void AddSubcommandFlags(CLI::App& app, MatchArguments& arguments) {
  const FlagFinalizer finalize_input = AddInputFlags(app, arguments.input, "The left image: PNG, JPEG, PGM or PPM");
  BeginSection(app, kOutputsSection);
  OutputFiles& outputs = arguments.outputs;
  app.add_option("-o,--output", outputs.disparity, "Disparity, as .pfm or as KITTI's 16-bit .png. Repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_option("--picture", outputs.visualization, "False-color visualization of the disparity, with a legend")
      ->type_name("PNG");
  app.add_option("--confidence", outputs.confidence, "Confidence map; brighter is more reliable")->type_name("PNG");
  app.add_option("--depth", outputs.depth, "Depth, in meters as .pfm or in millimeters as 16-bit .png. Repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_option("--cloud", outputs.point_cloud, "Colored point cloud, in meters")->type_name("PLY");
  app.add_option("--rectified-left", outputs.rectified_left, "Rectified left view, which all outputs are aligned with")
      ->type_name("PNG");
  app.add_option("--geometry", outputs.geometry, "Intrinsics of the rectified left view, and the baseline")
      ->type_name("JSON");
  app.add_option("--normals", outputs.normals, "Surface normals. Requires --preset accurate")->type_name("PFM");
  app.add_option("--poses", outputs.poses, "Poses of the fitted vehicles")->type_name("JSON")->needs("--objects");
  app.add_option("--drift", outputs.drift, "Estimated pitch, roll and scale of the right view")->type_name("JSON");
  const FlagFinalizer finalize_output =
      AddCorrectedCalibrationFlag(app, outputs.corrected_calibration, arguments.input);
  app.callback([&app, finalize_input, finalize_output] {
    CheckHasOutput(app);
    finalize_input();
    finalize_output();
  });
}

void AddSubcommandFlags(CLI::App& app, StreamArguments& arguments) {
  const FlagFinalizer finalize_input = AddInputFlags(
      app, arguments.input, "The left input: an image directory, a quoted pattern, a video file or a V4L2 device");
  AddPairingFlags(app, arguments.input.pairing);
  BeginSection(app, kInputSection);
  AddSizeFlag(app, "--capture-size", arguments.capture.width, arguments.capture.height,
              "Image size to request from a V4L2 device, including both views if it has two");
  app.add_option("--capture-format", arguments.capture.format,
                 "Pixel format to request from a V4L2 device, such as MJPG or YUYV")
      ->type_name("FOURCC");
  app.add_option("--max-frames", arguments.max_frame_count, "Stop after this many frames")
      ->type_name("N")
      ->check(MakeRangeValidator(1, 1e18));
  AddSendFlags(app, arguments.send);

  BeginSection(app, kOutputsSection);
  OutputDirectories& outputs = arguments.outputs;
  const auto add_directory_flag = [&](const char* name, std::filesystem::path& directory, const char* description) {
    return app.add_option(name, directory, description)->type_name("DIR");
  };
  const auto add_format_flag = [&](const char* name, std::string& format, const char* description) {
    app.add_option(name, format, description)
        ->transform(CLI::IsMember({"pfm", "png"}, CLI::ignore_case))
        ->capture_default_str();
  };
  add_directory_flag("-o,--output", outputs.disparity, "Disparity maps. Each output directory gets one file per frame");
  add_format_flag("--format", outputs.disparity_format, "Disparity file format; png is KITTI's 16-bit format");
  add_directory_flag("--pictures", outputs.visualization, "False-color visualizations of the disparity, as PNG");
  add_directory_flag("--confidence", outputs.confidence, "Confidence maps, as PNG");
  add_directory_flag("--depth", outputs.depth, "Depth maps");
  add_format_flag("--depth-format", outputs.depth_format, "Depth file format: pfm in meters, or png in millimeters");
  add_directory_flag("--cloud", outputs.point_cloud, "Colored point clouds, as PLY");
  add_directory_flag("--rectified-left", outputs.rectified_left,
                     "Rectified left views, which all outputs are aligned with");
  add_directory_flag("--geometry", outputs.geometry, "Intrinsics of the rectified left view and the baseline, as JSON");
  add_directory_flag("--normals", outputs.normals, "Surface normals, as PFM. Requires --preset accurate");
  add_directory_flag("--poses", outputs.poses, "Poses of the fitted vehicles, as JSON")->needs("--objects");
  add_directory_flag("--drift", outputs.drift, "Estimated pitch, roll and scale of the right view, as JSON");
  const FlagFinalizer finalize_output =
      AddCorrectedCalibrationFlag(app, arguments.corrected_calibration_path, arguments.input);
  app.add_option("--video", arguments.preview.video_path, "False-color disparity video: .mp4, .mkv, .mov or .avi")
      ->type_name("FILE");
  app.add_flag("--show", arguments.preview.show_window, "Show the false-color disparity in a window; Q closes it");
  app.callback([finalize_input, finalize_output] {
    finalize_input();
    finalize_output();
  });
}

void AddSubcommandFlags(CLI::App& app, CalibrateArguments& arguments) {
  app.add_option("-o,--output", arguments.output_path, "Calibration in OpenCV's .yml or .xml format, in meters")
      ->type_name("FILE")
      ->required();
  chessboard::Board& board = arguments.board;
  AddSizeFlag(app, "--board", board.column_count, board.row_count, "Inner corners per row and per column, such as 9x6")
      ->required();
  const auto parse_square = [&board](const std::string& text) {
    board.square_side_m = ParseLengthFlag("--square", text);
  };
  app.add_option_function<std::string>("--square", parse_square, "Side length of one square, such as 25mm")
      ->type_name("LENGTH")
      ->required();
  const auto parse_lens = [&arguments](const std::string& name) {
    using enum chessboard::DistortionModel;
    arguments.distortion_model = name == "fisheye" ? kFisheye : name == "rational" ? kRational : kPinhole;
  };
  app.add_option_function<std::string>(
         "--lens", parse_lens,
         "Distortion model: pinhole has five coefficients, rational has eight, and fisheye is equidistant. Default: "
         "pinhole")
      ->transform(CLI::IsMember({"pinhole", "rational", "fisheye"}, CLI::ignore_case));
  const FlagFinalizer finalize_views =
      AddViewFlags(app, arguments.input, "The left input: an image directory, a quoted pattern or a video file");
  AddPairingFlags(app, arguments.input.pairing);
  app.callback([&board, finalize_views] {
    finalize_views();
    if (std::min(board.column_count, board.row_count) < 3 || std::max(board.column_count, board.row_count) > 100) {
      ThrowInvalidValue("--board", FormatSize({board.column_count, board.row_count}),
                        "from 3 to 100 in each dimension");
    }
  });
}

void AddSubcommandFlags(CLI::App& app, CalibrationArguments& arguments) {
  CLI::Option* files = app.add_option("FILE", arguments.files, "One or more files that describe one pair of cameras");
  AddSizeFlag(app, "--size", arguments.options.width, arguments.options.height,
              "Size of one view, which selects the camera mode in a ZED or KITTI file");
  app.callback([&arguments, finalize_calibration = AddCalibrationFlags(app, files, arguments)] {
    if (!arguments.IsSpecified()) throw InvalidArgument("FILE is required, or --focal-length and --baseline");
    finalize_calibration();
  });
}

void AddSubcommandFlags(CLI::App& app, EvalArguments& arguments) {
  AddDatasetFlags(app, arguments.dataset);
  const auto parse_part = [&arguments](const std::string& text) {
    arguments.part = text == "test" ? SplitPart::kTest : SplitPart::kValidation;
  };
  app.get_option("--split")->needs(
      app.add_option_function<std::string>("--part", parse_part, "Evaluate only this part of each dataset's split")
          ->type_name("validation|test")
          ->check(CLI::IsMember({"validation", "test"}).description("")));
  app.add_flag("--sgbm", arguments.compare_sgbm, "Also evaluate OpenCV's SGBM");
  app.add_option("--pictures", arguments.visualization_directory, "Write false-color disparity and error maps here")
      ->type_name("DIR");
  app.add_option("--bad", arguments.bad_thresholds_px, "Error thresholds of the bad-N columns, in pixels")
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str(CLI::detail::join(arguments.bad_thresholds_px, ","))
      ->check(MakeRangeValidator(0.001, kMaxDisparities));
  app.add_option("--error-scale", arguments.error_scale,
                 "Factor on the errors of bad-N, mean-px and rms-px; 4 converts quarter size to full size")
      ->type_name("N")
      ->check(MakeRangeValidator(0.01, 100));
  app.add_flag("--auto-range", arguments.estimate_range, "Search the default disparity range instead of the dataset's");
  AddChecksFlag(app, arguments.checks);

  BeginSection(app, kVehiclesSection);
  app.add_flag("--objects", arguments.use_objects,
               "Also match with each scene's object mask or, if followed by `auto`, with detected vehicles, and report "
               "the error on the vehicles");
  // The flag takes no value, because DIR may follow it, so `auto` is parsed as a DIR.
  app.callback([&arguments] {
    std::vector<std::filesystem::path>& directories = arguments.dataset.directories;
    arguments.detect_objects = arguments.use_objects && std::erase(directories, kDetectObjectsKeyword) > 0;
    if (directories.empty()) throw InvalidArgument("DIR is required");
  });
  app.add_flag("--ablation", arguments.run_ablation, "Like --objects, with one row per term of the plane energy");
  AddLabelEncodingFlags(app, arguments.label_encoding);
  CalibrationArguments& calibration = arguments.default_calibration;
  const auto parse_baseline = [&calibration](const std::string& text) {
    calibration.options.baseline_m = ParseLengthFlag("--baseline", text);
  };
  CLI::Option* baseline =
      app.add_option_function<std::string>("--baseline", parse_baseline,
                                           "Baseline of scenes without a calibration, such as 0.54m")
          ->type_name("LENGTH");
  baseline->needs(app.add_option("--focal-length", calibration.focal_px, "Focal length of scenes without a calibration")
                      ->type_name("PIXELS")
                      ->check(MakeRangeValidator(1, 1e6))
                      ->needs(baseline));
}

void AddSubcommandFlags(CLI::App& app, TuneArguments& arguments) {
  AddDatasetFlags(app, arguments.dataset);
  app.add_option("-o,--output", arguments.output_path, "The best parameters, rewritten after each improvement")
      ->type_name("JSON")
      ->required();
  app.add_option("--keep", arguments.fixed_param_names, "Parameters that must not change")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--time-limit", arguments.time_limit_s, "Start no trial after this time")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(MakeRangeValidator(0, 1e8));
  app.add_option("--max-trials", arguments.max_trial_count, "Stop after this many trials, for a reproducible result")
      ->type_name("N")
      ->check(MakeRangeValidator(1, 1e9));
  app.add_option("--max-scenes", arguments.max_scene_count, "Sample at most this many scenes from the datasets")
      ->type_name("N")
      ->capture_default_str()
      ->check(MakeRangeValidator(2, 1e6));
}

void AddSubcommandFlags(CLI::App& app, BenchArguments& arguments) {
  app.add_option("PAIR", arguments.pair_paths, "The left and the right image. Default: a synthetic scene")->expected(2);
  ImageSize& size = arguments.synthetic_size;
  AddSizeFlag(app, "--size", size.width, size.height, "Size of the synthetic scene")
      ->default_str(FormatSize(size))
      ->excludes("PAIR");
  app.add_option("--streams", arguments.load.stream_count, "Number of concurrent streams")
      ->type_name("N")
      ->capture_default_str()
      ->check(MakeRangeValidator(1, 1024));
  app.add_option("--duration", arguments.load.duration_s, "Duration of each run")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(MakeRangeValidator(0.01, 1e8));
  app.add_flag("--float", arguments.float_output, "Request FLOAT32 disparity instead of FIXED16");
  AddSendFlags(app, arguments.load.send);
  BeginSection(app, kOptionsSection);
  app.add_option("--max-latency-ms", arguments.max_latency_ms,
                 "Find the largest stream count whose p99 latency is within this limit")
      ->type_name("MS")
      ->check(MakeRangeValidator(0.001, 1e9))
      ->needs("--rate")
      ->excludes("--streams");
}

void AddSubcommandFlags(CLI::App& app, DemoArguments& arguments) {
  app.add_option("PAIR", arguments.pair_paths,
                 "The left and the right image. Default: a synthetic scene with exact ground truth")
      ->expected(2);
  app.add_option("--picture", arguments.visualization_path, "False-color visualization of the disparity")
      ->type_name("PNG")
      ->default_str(arguments.visualization_path.string());
}

}  // namespace stereobp::cli
