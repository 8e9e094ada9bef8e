// The table of the CPU back end's filter and cost-volume kernels, which are compiled once per vector width.
#pragma once

#include <cstdint>

#include "engine/backends/cpu/kernels.h"

namespace stereobp::cpu {

// The rectangle of pixels that one task processes. Its size is unrelated to the banded solver's kTileSide.
struct Tile {
  int x_begin;
  int x_end;
  RowRange rows;
};

// The stored messages from which pixels read their incoming messages.
struct MessageSource {
  const uint16_t* messages = nullptr;  // Null: all messages are zero.
  bool is_coarser_level = false;       // If set, a pixel's outgoing messages are those of its parent.
};

// The `iteration` of VolumeKernels::send_messages in which every pixel sends, as in the synchronous schedule.
inline constexpr int kAllPixelsSend = -1;

// Each kernel works on the level of job.step. `scratch` is the calling thread's VolumeArrays::GetScratch. Calls on
// different rows or tiles may run concurrently.
struct VolumeKernels {
  int lane_count;  // The number of 16-bit lanes in a vector.

  // These read the views of level 0 and write Workspace::filter_outputs.
  RowKernel apply_blur;
  RowKernel apply_sobel;

  void (*compute_features)(const Job& job, RowRange rows, uint16_t* scratch);
  void (*store_costs)(const Job& job, RowRange rows, uint16_t* volume);  // For level 0.
  void (*sum_costs)(const Job& job, RowRange rows, uint16_t* scratch);

  // Runs all iterations of a level if RunsAsWavefront. At level 0 it selects labels; otherwise it stores the messages.
  void (*run_wavefront)(const Job& job, Tile tile, uint16_t* scratch);

  // Runs one iteration of the checkerboard schedule, or of the synchronous schedule if `iteration` is kAllPixelsSend.
  void (*send_messages)(const Job& job, RowRange rows, int iteration, const uint16_t* source, uint16_t* destination);
  // Sweeps the tile's rows or columns in both directions, in place. The tile must span the image along that axis.
  void (*sweep_messages)(const Job& job, Tile tile, bool along_rows, uint16_t* messages);

  // Writes the map, best belief and margin of level 0. If `messages` is null, the beliefs are the data costs.
  void (*select_labels)(const Job& job, RowRange rows, const uint16_t* messages, bool subpixel, uint16_t* scratch);
};

const VolumeKernels& GetVolumeKernels(SimdTarget target);

}  // namespace stereobp::cpu
