// The thread block sizes of the kernels. They affect speed but not results; stereobp-gpu-check times each candidate.
#pragma once

#include <array>

namespace stereobp::cuda {

inline constexpr int kMaxBlockThreads = 512;
inline constexpr int kMaxSolverThreads = 256;
inline constexpr int kMaxVolumeThreads = 256;

struct LaunchConfig {
  int pixel_threads = 256;    // The block size of kernels that assign each pixel to a thread.
  int rows_per_thread = 2;    // The number of pixels that a thread of those kernels processes sequentially.
  int row_threads = 256;      // The block size of kernels that assign a row, or a segment of one, to a block.
  int solver_threads = 256;   // The banded solver: 64 threads sweep; all load, compute costs and select labels.
  int speckle_threads = 256;  // The block size for one tile of the speckle filter.
  int volume_threads = 128;   // The block size of kernels that distribute a cost volume's labels over lanes.
};

// A field of LaunchConfig and its supported values.
struct LaunchParameter {
  using Field = int LaunchConfig::*;

  const char* name;
  Field field;
  std::array<int, 3> values;
};

inline constexpr LaunchParameter kLaunchParameters[] = {
    {"pixel_threads", &LaunchConfig::pixel_threads, {128, 256, kMaxBlockThreads}},
    {"rows_per_thread", &LaunchConfig::rows_per_thread, {1, 2, 4}},
    {"row_threads", &LaunchConfig::row_threads, {128, 256, kMaxBlockThreads}},
    {"solver_threads", &LaunchConfig::solver_threads, {64, 128, kMaxSolverThreads}},
    {"speckle_threads", &LaunchConfig::speckle_threads, {128, 256, kMaxBlockThreads}},
    {"volume_threads", &LaunchConfig::volume_threads, {64, 128, kMaxVolumeThreads}},
};

}  // namespace stereobp::cuda
