// Formats --help. A matching subcommand has about a hundred flags, so they are divided into sections in a fixed order,
// and the sections of rarely used parameters list only the flag names.
#pragma once

#include <CLI/CLI.hpp>
#include <set>
#include <string>
#include <string_view>

namespace stereobp::cli {

// The section titles, in the order in which they are printed. Any other sections follow in declaration order.
inline constexpr char kOptionsSection[] = "Options";  // CLI11's default.
inline constexpr char kInputSection[] = "Input";
inline constexpr char kOutputsSection[] = "Outputs";
inline constexpr char kCalibrationSection[] = "Calibration";
inline constexpr char kStreamingSection[] = "Streaming";
inline constexpr char kServerSection[] = "Server";
inline constexpr char kInProcessSection[] = "In-process matching";
inline constexpr char kVehiclesSection[] = "Vehicle priors";

// Assigns the flags that are subsequently added to `app` to the section `title`.
inline void BeginSection(CLI::App& app, std::string_view title) { app.option_defaults()->group(std::string(title)); }

using SectionSet = std::set<std::string>;

// `command_name` is the command as typed, such as "stereobp match". `names_only_sections` are printed without
// descriptions.
std::string FormatHelp(const CLI::App& app, const std::string& command_name, const SectionSet& names_only_sections);

}  // namespace stereobp::cli
