// Binds each subcommand's flags to its argument struct, which must outlive parsing.
#pragma once

#include <CLI/CLI.hpp>

#include "client/cli/commands/commands.h"

namespace stereobp::cli {

void AddSubcommandFlags(CLI::App& app, MatchArguments& arguments);
void AddSubcommandFlags(CLI::App& app, StreamArguments& arguments);
void AddSubcommandFlags(CLI::App& app, CalibrateArguments& arguments);
void AddSubcommandFlags(CLI::App& app, CalibrationArguments& arguments);
void AddSubcommandFlags(CLI::App& app, EvalArguments& arguments);
void AddSubcommandFlags(CLI::App& app, TuneArguments& arguments);
void AddSubcommandFlags(CLI::App& app, BenchArguments& arguments);
void AddSubcommandFlags(CLI::App& app, DemoArguments& arguments);

}  // namespace stereobp::cli
