// Parses the command line and dispatches to a subcommand. Only this directory includes CLI11.
#pragma once

namespace stereobp::cli {

// Returns the subcommand's exit status, or 2 for a usage error. Exceptions from the subcommand propagate.
int RunCommandLine(int argc, char** argv);

}  // namespace stereobp::cli
