// The flags that describe the input frames and their camera, which several subcommands have in common.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "client/cli/input/request_builder.h"

namespace stereobp::cli {

// Applies and validates the flags that depend on each other. It must be called after all flags have been parsed, and
// throws InvalidArgument for a usage error.
using FlagFinalizer = std::function<void()>;

// Adds LEFT, RIGHT, the layout flags and --bayer.
[[nodiscard]] FlagFinalizer AddViewFlags(CLI::App& app, InputArguments& input, const std::string& left_description);

// --pair-by and --pair-tolerance, for the subcommands that read image sequences.
void AddPairingFlags(CLI::App& app, PairingOptions& options);

// Adds the flags that modify or replace the calibration files. `files_option` is the option that sets arguments.files.
[[nodiscard]] FlagFinalizer AddCalibrationFlags(CLI::App& app, CLI::Option* files_option,
                                                CalibrationArguments& arguments);

void AddLabelEncodingFlags(CLI::App& app, LabelEncoding& encoding);

// Adds the flags of all fields of InputArguments, including those above.
[[nodiscard]] FlagFinalizer AddInputFlags(CLI::App& app, InputArguments& input, const std::string& left_description);

void AddChecksFlag(CLI::App& app, v1::Checks& checks);

}  // namespace stereobp::cli
