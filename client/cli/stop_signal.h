// Graceful shutdown of long-running subcommands on SIGINT, SIGTERM or SIGHUP.
#pragma once

namespace stereobp::cli {

// After this call, the first signal is only recorded, and a repeated signal terminates the process.
void InstallStopSignalHandlers();

// Returns the number of the first signal received, or 0 if there was none.
int GetStopSignal();

}  // namespace stereobp::cli
