// The command line of stereobp-gpu-check.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/matcher/backend_check.h"

namespace stereobp::gpu_check {

// A frame size and parameters to verify and time.
struct Workload {
  std::string name;  // Such as "balanced 640x480x64".
  BackendCheckCase check_case;
};

struct Options {
  int device = 0;
  int repeat_count = 100;
  std::vector<Workload> workloads;
};

// For --help, prints the usage and returns nullopt. Throws InvalidArgument for an invalid argument.
std::optional<Options> ParseOptions(int argc, const char* const* argv);

}  // namespace stereobp::gpu_check
