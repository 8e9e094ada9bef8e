// Detects a faulty GPU, driver or compiler at run time. All back ends must produce bit-identical results, so two of
// them can be compared step by step on synthetic frames.
#pragma once

#include <optional>
#include <string>

#include "engine/plan/backend.h"

namespace stereobp {

// A synthetic frame and the settings with which to match it.
struct BackendCheckCase {
  int width = 0;
  int height = 0;
  Params params;  // num_disparities must be set.
  PixelFormat input_format = PixelFormat::kMono8;
  PixelFormat disparity_format = PixelFormat::kFloat32;
  bool has_prior = false;          // Every pixel has a prior, as in a temporal stream.
  bool has_rectification = false;  // The views are rectified first, and the grayscale output is compared too.
};

// Runs `backend` with and without a trace, and returns the name of the first step or output that differs from that of
// `expected_backend`, or nullopt if all are equal.
std::optional<std::string> FindFirstMismatch(Backend& backend, Backend& expected_backend,
                                             const BackendCheckCase& check_case);

// Compares the back ends on a few small cases that together run every CUDA kernel. Throws DeviceError at the first
// mismatch.
void RunSelfCheck(Backend& backend, Backend& expected_backend);

}  // namespace stereobp
