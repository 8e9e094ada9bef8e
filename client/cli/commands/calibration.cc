// `stereobp calibration`: converts calibration files to the service's Calibration message, as JSON.
#include <print>

#include "client/cli/commands/commands.h"
#include "client/cli/messages.h"
#include "client/cli/output/console.h"

namespace stereobp::cli {

int RunPrintCalibration(const CalibrationArguments& arguments) {
  const LoadedCalibration loaded =
      arguments.LoadCalibration({arguments.options.width, arguments.options.height}, /*is_color=*/false);
  PrintMessage(loaded.summary);
  std::println("{}", FormatJson(loaded.message));
  return 0;
}

}  // namespace stereobp::cli
