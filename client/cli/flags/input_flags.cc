#include "client/cli/flags/input_flags.h"

#include <format>

#include "client/cli/flags/flag_types.h"
#include "client/cli/flags/help_formatter.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

void FinalizeViews(InputArguments& input) {
  const size_t expected_count = input.layout == v1::LAYOUT_SEPARATE ? 2 : 1;
  // --calibration consumes all following positional arguments, so the views may be at the end of its list.
  std::vector<std::filesystem::path>& files = input.calibration.files;
  if (input.views.size() < expected_count) {
    if (const size_t missing_count = expected_count - input.views.size(); files.size() > missing_count) {
      input.views.insert(input.views.end(), files.end() - missing_count, files.end());
      files.resize(files.size() - missing_count);
    }
  }
  if (input.views.size() == expected_count) return;
  throw InvalidArgument(std::format(
      "the input count is {}, but must be {}: LEFT and RIGHT, or only LEFT with --side-by-side or --top-and-bottom{}",
      input.views.size(), expected_count,
      input.views.size() > 2 ? "; put a pattern in quotes to prevent shell expansion" : ""));
}

}  // namespace

FlagFinalizer AddViewFlags(CLI::App& app, InputArguments& input, const std::string& left_description) {
  BeginSection(app, kInputSection);
  const auto append_views = [&input](const std::vector<std::string>& paths) { input.views.append_range(paths); };
  app.add_option_function<std::vector<std::string>>("LEFT", append_views, left_description)
      ->expected(1)
      ->allow_extra_args(false);
  // RIGHT accepts any number of values, so that FinalizeViews can detect an unquoted pattern.
  app.add_option_function<std::vector<std::string>>(
      "RIGHT", append_views, "The right input, of the same kind. Omit it if LEFT has both views");
  app.add_flag_callback(
      "--side-by-side", [&input] { input.layout = v1::LAYOUT_SIDE_BY_SIDE; },
      "LEFT has both views, the left one in its left half");
  app.add_flag_callback(
         "--top-and-bottom", [&input] { input.layout = v1::LAYOUT_TOP_AND_BOTTOM; },
         "LEFT has both views, the left one in its top half")
      ->excludes("--side-by-side");
  app.add_option("--bayer", input.bayer_pattern,
                 "Bayer pattern of raw images, as the colors of the top-left 2x2 pixels. OpenCV's BayerRG is BGGR")
      ->transform(CLI::IsMember({"RGGB", "BGGR", "GBRG", "GRBG"}, CLI::ignore_case));
  return [&input] { FinalizeViews(input); };
}

void AddPairingFlags(CLI::App& app, PairingOptions& options) {
  BeginSection(app, kInputSection);
  const auto parse_rule = [&options](const std::string& name) {
    using enum PairingRule;
    options.rule = name == "order" ? kOrder : name == "timestamp" ? kTimestamp : kNumber;
  };
  app.add_option_function<std::string>(
         "--pair-by", parse_rule,
         "How to find the image files of one frame. Default: by timestamp if the names have one, or else by number")
      ->transform(CLI::IsMember({"number", "timestamp", "order"}, CLI::ignore_case));
  app.add_option("--pair-tolerance", options.timestamp_tolerance,
                 "Maximum difference between the timestamps of a pair, in the unit of the file names. Default: a "
                 "quarter of the frame interval, and at most 10 ms for Unix times and dates")
      ->type_name("NUMBER")
      ->check(MakeRangeValidator(0, 1e18));
}

FlagFinalizer AddCalibrationFlags(CLI::App& app, CLI::Option* files_option, CalibrationArguments& arguments) {
  BeginSection(app, kCalibrationSection);
  CalibrationOptions& options = arguments.options;
  const auto parse_unit = [&options](const std::string& text) {
    options.unit_m = camera::ParseLengthUnit(text);
    if (!options.unit_m) ThrowInvalidFlagValue("--baseline-unit", text, camera::kLengthUnitSyntax);
  };
  CLI::Option* unit =
      app.add_option_function<std::string>("--baseline-unit", parse_unit,
                                           "Length unit of the files: m, cm, mm, in, or a length such as 25mm")
          ->type_name("UNIT");
  CLI::Option* baseline =
      app.add_option("--baseline", "Distance between the cameras, such as 120mm. Overrides the value in the files")
          ->type_name("LENGTH");
  app.add_option("--focal-length", arguments.focal_px, "Focal length of rectified input without calibration files")
      ->type_name("PIXELS")
      ->check(MakeRangeValidator(1, 1e6))
      ->needs(baseline)
      ->excludes(files_option);
  AddTupleFlag(app, "--principal-point", arguments.principal_point_px, "X,Y",
               "Principal point in pixels. Default: the image center")
      ->needs("--focal-length");
  const auto camera_indices = std::make_shared<std::vector<int>>();
  AddTupleFlag(app, "--cameras", *camera_indices, "LEFT,RIGHT", "Camera indices in a KITTI file or a Kalibr chain")
      ->needs(files_option);
  AddEnumFlag(app, "--lens", options.lens_model,
              "Lens model of a file that has four distortion coefficients and does not specify one");
  app.add_flag("--already-rectified", options.already_rectified,
               "The input is rectified, so use only the projection matrices of the files");

  return [&arguments, &options, camera_indices, unit, baseline] {
    if ((*unit || *baseline) && !arguments.IsSpecified()) {
      throw InvalidArgument(
          std::format("{} requires --calibration or --focal-length", (*baseline ? baseline : unit)->get_name()));
    }
    if (!camera_indices->empty()) options.cameras = {(*camera_indices)[0], (*camera_indices)[1]};
    if (!*baseline) return;
    // A --baseline without a unit suffix is in units of --baseline-unit.
    const std::string text = baseline->results().back();
    const bool uses_unit_flag = *unit && text.find_last_of("0123456789.") + 1 == text.size();
    options.baseline_m = uses_unit_flag ? ParseLengthFlag("--baseline", text + "m") * *options.unit_m
                                        : ParseLengthFlag("--baseline", text);
    options.unit_m.reset();
  };
}

void AddChecksFlag(CLI::App& app, v1::Checks& checks) {
  AddEnumFlag(app, "--checks", checks, "How to handle swapped, misaligned or blank views. Default: enforce");
}

void AddLabelEncodingFlags(CLI::App& app, LabelEncoding& encoding) {
  app.add_option("--object-classes", encoding.classes, "Class IDs of vehicles in the mask. Default: 26,27,28")
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(MakeRangeValidator(0, 65535));
  app.add_option("--class-divisor", encoding.class_divisor, "A mask label is class * N + instance. Default: 256")
      ->type_name("N")
      ->check(MakeRangeValidator(1, 65536));
}

FlagFinalizer AddInputFlags(CLI::App& app, InputArguments& input, const std::string& left_description) {
  const FlagFinalizer finalize_views = AddViewFlags(app, input, left_description);
  app.add_option("--bit-depth", input.bit_depth, "Significant bits of 16-bit images. Default: detected per frame")
      ->type_name("BITS")
      ->check(MakeRangeValidator(8, 16));
  AddTupleFlag(app, "--region", input.region, "X,Y,WIDTH,HEIGHT", "Region of interest in the rectified left view");
  app.add_option("--mask", input.ignore_mask, "Mask of the left image. Pixels where it is not black become unknown")
      ->type_name("IMAGE");
  app.add_option("--downscale", input.downscale, "Reduce the size of the views, and so of the outputs, by this factor")
      ->type_name("N")
      ->check(MakeRangeValidator(1, 16));
  AddChecksFlag(app, input.checks);
  app.add_flag("--correct-drift,!--no-correct-drift", input.correct_drift,
               "Undo the cameras' relative pitch, roll and scale, as estimated from the images. Default: on");
  CLI::Option* auto_rectify =
      app.add_flag("--auto-rectify", input.auto_rectify,
                   "Rectify views that have no calibration. The disparity then has an unknown offset");

  BeginSection(app, kVehiclesSection);
  app.add_option("--objects", input.object_mask,
                 "Vehicle segmentation of the left image; for a stream, also a directory or pattern with one mask per "
                 "frame; or `auto` to detect the vehicles. Requires --preset accurate and a calibration")
      ->type_name("IMAGE|auto");
  AddLabelEncodingFlags(app, input.label_encoding);

  BeginSection(app, kCalibrationSection);
  CLI::Option* files = app.add_option("--calibration", input.calibration.files,
                                      "Calibration files: OpenCV, ROS, Kalibr, EuRoC, KITTI, Middlebury or ZED")
                           ->type_name("FILE");
  const FlagFinalizer finalize_calibration = AddCalibrationFlags(app, files, input.calibration);
  auto_rectify->excludes(files)->excludes("--focal-length");
  return [finalize_views, finalize_calibration, &input] {
    finalize_views();
    finalize_calibration();
    input.detect_objects = input.object_mask == kDetectObjectsKeyword;
    if (input.detect_objects) input.object_mask.clear();
  };
}

}  // namespace stereobp::cli
