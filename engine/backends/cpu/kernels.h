// The table of the CPU back end's kernels, which are compiled once per instruction set, and their arguments.
#pragma once

#include <cstdint>

#include "engine/backends/cpu/workspace.h"
#include "engine/core/simd.h"
#include "engine/plan/backend.h"

namespace stereobp::cpu {

// A pair's grayscale views before rectification, as separate 8-bit channels, because the rectification kernel samples
// with byte shuffles. Channel 0 has the high bytes, and channel 1 the low bytes of kMono16 input. There are no channels
// if StereoPair::rectification is unset, or if the pair is kMono8 and can be sampled directly.
struct RawChannels {
  // `memory` must have size_bytes() bytes, or be null if only that size is needed.
  RawChannels(const StereoPair& pair, std::byte* memory)
      : channel_count(!pair.rectification || pair.left.format == PixelFormat::kMono8 ? 0
                      : pair.left.format == PixelFormat::kMono16                     ? 2
                                                                                     : 1),
        size(pair.left.size()),
        data(reinterpret_cast<uint8_t*>(memory)) {}

  [[nodiscard]] size_t size_bytes() const { return size_t{2} * channel_count * size.pixel_count(); }
  [[nodiscard]] uint8_t* GetRow(int view, int channel, int y) const {
    return data + (static_cast<size_t>(view * channel_count + channel) * size.height + y) * size.width;
  }

  int channel_count;  // Per view.
  ImageSize size;
  uint8_t* data;
};

// The arguments that all kernel calls of one step share.
struct Job {
  const FramePlan& plan;
  const Workspace& workspace;
  const StereoPair& pair;
  const RunOutputs& outputs;
  Prior prior;
  Step step;
  GrayMapping gray_mapping = {};
  bool needs_margin = true;  // If false, the solver may skip the search for the second-best belief.
  int tensor = 0;            // The refinement::Tensor that is being computed.
  RawChannels raw_channels{pair, workspace.memory_end()};

  // The plan and the arrays of the step's pyramid level.
  [[nodiscard]] const LevelPlan& level() const { return plan.levels[step.level]; }
  [[nodiscard]] const LevelArrays& arrays() const { return workspace.levels[step.level]; }
  // The full-resolution views before any edge filter. Valid after Stage::kEdges.
  [[nodiscard]] const std::array<GrayView, 2>& unfiltered_gray() const {
    return plan.filters.HasEdgeFilter() ? workspace.filter_outputs : workspace.levels[0].gray;
  }
  [[nodiscard]] const MapView& coarser_map() const { return workspace.levels[step.level + 1].map(); }
};

inline constexpr int kTensorTileHeight = 8;

// The rows [begin, end).
struct RowRange {
  int begin;
  int end;
};

using RowKernel = void (*)(const Job& job, RowRange rows, const Scratch& scratch);
using BlockKernel = void (*)(const Job& job, int block_x, int block_y, const Scratch& scratch);

// Calls of one kernel on different rows or blocks may run concurrently. plan/steps.h describes the stages.
struct Kernels {
  RowKernel convert_to_gray;
  RowKernel split_raw_channels;  // Takes rows of the raw views, and fills job.raw_channels.
  RowKernel rectify;             // Replaces convert_to_gray if the pair has a rectification.
  RowKernel downsample;
  BlockKernel compute_features;
  RowKernel compute_seed_descriptors;  // Takes a range of strips.
  RowKernel match_seeds;               // Takes a range of at most kSeedColumnsPerTask seed columns.
  RowKernel select_bands;              // The row range must start at a tile boundary.
  BlockKernel solve;
  RowKernel check_left_right;
  RowKernel find_components;
  // Merges the components of rows y and y - 1, which different calls of find_components processed. Not thread-safe.
  void (*merge_components)(const Job& job, int y, const Scratch& scratch);
  RowKernel mark_speckles;
  RowKernel fill_holes;
  RowKernel apply_median;
  // The three passes of Stage::kValidate. They take rows of correlation blocks.
  RowKernel sum_evidence_blocks;
  RowKernel test_evidence_windows;
  RowKernel apply_evidence;
  // The refinement network. The first three take rows of nodes.
  RowKernel summarize_nodes;
  RowKernel compare_nodes;
  RowKernel filter_node_rows;
  RowKernel filter_node_columns;  // Takes a range of strips of kNodeStripWidth columns.
  BlockKernel compute_tensor;     // Computes one tile of job.tensor, of kBlockSide x kTensorTileHeight nodes.
  RowKernel select_candidates;    // Takes rows of nodes, and one more; see selection-inl.h.
  RowKernel match_uniform_runs;
  RowKernel fill_uniform_runs;
  RowKernel write_outputs;
};

const Kernels& GetKernels(SimdTarget target);

}  // namespace stereobp::cpu
