// stereobp-gpu-check: verifies every CUDA step against the CPU, and times each step and each launch configuration.
#include <cstdio>
#include <exception>
#include <print>

#include "engine/gpu_check/options.h"
#include "engine/gpu_check/workload_runner.h"
#include "stereobp/errors.h"
#include "stereobp/matcher.h"

namespace stereobp::gpu_check {
namespace {

// Returns false if any result differs.
bool CheckDevice(const Options& options) {
  const CudaDevices devices = FindCudaDevices();
  if (devices.names.empty()) throw DeviceError("no GPU: " + devices.why_none);
  std::println("{} passes the self-check of every kernel", MakeCudaMatcher(options.device)->Description());
  bool all_equal = true;
  for (const auto& [name, check_case] : options.workloads) {
    std::println("\n{}", name);
    all_equal &= RunWorkload(check_case, options.device, options.repeat_count);
  }
  std::println("\n* marks the default launch configuration.\n{}", all_equal ? "PASSED" : "FAILED");
  return all_equal;
}

}  // namespace
}  // namespace stereobp::gpu_check

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    const auto options = stereobp::gpu_check::ParseOptions(argc, argv);
    return !options || stereobp::gpu_check::CheckDevice(*options) ? 0 : 1;
  } catch (const std::exception& error) {
    std::println(stderr, "stereobp-gpu-check: {}", error.what());
    return dynamic_cast<const stereobp::InvalidArgument*>(&error) != nullptr ? 2 : 1;
  }
}
