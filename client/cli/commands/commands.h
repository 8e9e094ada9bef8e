// The subcommands and their parsed arguments. flags/ fills in the argument structs.
//
// Each function returns the process's exit status, or throws an exception with a user-facing message.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/chessboard/stereo_calibration.h"
#include "client/cli/input/request_builder.h"
#include "client/cli/input/scenes.h"
#include "client/cli/load_generator.h"
#include "client/cli/output/output_files.h"
#include "client/cli/output/preview.h"
#include "stereobp/client.h"

namespace stereobp::cli {

// The base of the arguments of each subcommand that matches frames.
struct MatchingArguments {
  // Initially has the files of the flags that these subcommands share: --params, --token-file and --tls-*.
  OverwriteGuard overwrite_guard;
};

struct MatchArguments : MatchingArguments {
  InputArguments input;
  OutputFiles outputs;
};

int RunMatch(Client& client, const v1::Params& params, const MatchArguments& arguments);

struct StreamArguments : MatchingArguments {
  InputArguments input;
  video::CaptureMode capture;
  uint64_t max_frame_count = UINT64_MAX;
  OutputDirectories outputs;
  std::filesystem::path corrected_calibration_path;
  PreviewArguments preview;
  SendOptions send;
};

int RunStream(Client& client, const v1::Params& params, const StreamArguments& arguments);

struct CalibrateArguments {
  InputArguments input;
  chessboard::Board board;
  chessboard::DistortionModel distortion_model = chessboard::DistortionModel::kPinhole;
  std::filesystem::path output_path;
};

int RunCalibrate(const CalibrateArguments& arguments);

int RunPrintCalibration(const CalibrationArguments& arguments);

struct EvalArguments : MatchingArguments {
  DatasetArguments dataset;
  std::optional<SplitPart> part;  // Unset: all scenes.
  std::vector<double> bad_thresholds_px = {0.5, 1, 2, 4};
  double error_scale = 1;
  bool estimate_range = false;
  v1::Checks checks = v1::CHECKS_UNSPECIFIED;
  bool compare_sgbm = false;
  bool use_objects = false;
  bool detect_objects = false;  // Requires use_objects.
  bool run_ablation = false;
  LabelEncoding label_encoding;
  CalibrationArguments default_calibration;  // For scenes without a calibration file.
  std::filesystem::path visualization_directory;
};

int RunEval(Client& client, const v1::Params& params, const EvalArguments& arguments);

struct TuneArguments : MatchingArguments {
  DatasetArguments dataset;
  std::filesystem::path output_path;
  std::vector<std::string> fixed_param_names;
  double time_limit_s = 240;
  int max_trial_count = 100000;
  size_t max_scene_count = 40;
};

int RunTune(Client& client, const v1::Params& params, const TuneArguments& arguments);

struct BenchArguments : MatchingArguments {
  std::vector<std::filesystem::path> pair_paths;  // Two files, or none for a synthetic scene.
  ImageSize synthetic_size = {.width = 1242, .height = 375};
  bool float_output = false;
  LoadOptions load;
  std::optional<double> max_latency_ms;
};

int RunBench(Client& client, const v1::Params& params, const BenchArguments& arguments);

struct DemoArguments : MatchingArguments {
  std::vector<std::filesystem::path> pair_paths;  // Two files, or none for a synthetic scene.
  std::filesystem::path visualization_path = "disparity.png";
};

int RunDemo(Client& client, const v1::Params& params, const DemoArguments& arguments);

int RunInfo(RemoteClient& client, std::chrono::milliseconds timeout);
int RunHealth(RemoteClient& client, std::chrono::milliseconds timeout);

// An empty `name` prints all presets.
int RunPresets(const std::string& name);
int RunParameters();

}  // namespace stereobp::cli
