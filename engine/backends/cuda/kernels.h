// The host interface of the kernels: one launcher per stage of plan/steps.h, and the data layouts that stages share.
//
// A launcher enqueues its kernels on the context's stream and returns without synchronizing, or throws DeviceError.
// Parameters named in the plural (`images`, `gray_views`, `features`, ...) are stacked views; see DeviceView.
// In this directory, a "block" that owns work is a CUDA thread block; a square of kBlockSide pixels is a "solver
// block".
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>

#include "engine/backends/cuda/device_view.h"
#include "engine/backends/cuda/launch_config.h"
#include "engine/core/grayscale.h"
#include "engine/core/outline.h"
#include "engine/networks/refinement/architecture.h"
#include "engine/plan/steps.h"

namespace stereobp::cuda {

struct LaunchContext {
  cudaStream_t stream = nullptr;
  LaunchConfig config;
};

// A feature word holds the census transform in bits 0 to 15 and the gradient in bits 16 to 23. In the left view, the
// edge classes toward the right and the lower neighbor follow in 4 bits each; in the right view those bits are 0.
inline constexpr int kGradientBit = 16;
inline constexpr int kRightEdgeBit = 24;
inline constexpr int kLowerEdgeBit = 28;

// A decision word holds a disparity map cell in bits 0 to 15, then one byte each for the best belief and the margin.
inline constexpr int kBestBit = 16;
inline constexpr int kMarginBit = 24;

constexpr uint32_t ReplaceMargin(uint32_t decision, uint32_t margin) {
  return (decision & ((1U << kMarginBit) - 1)) | margin << kMarginBit;
}

// The solvers process a pixel's slots in groups of this size.
inline constexpr int kSlotsPerGroup = 8;

// The banded solver's group count is a power of two, so the last slots may be padding.
constexpr int GetSlotGroupCount(const LevelPlan& level) {
  int group_count = 1;
  while (group_count * kSlotsPerGroup < level.slot_count) group_count *= 2;
  return group_count;
}

// ---- Network layers

// Activations. `quads` has the `height` rows of each quad in turn, and may be larger than the tensor.
struct DeviceTensor {
  DeviceView<int> quads = {};
  int width = 0;
  int height = 0;
  int quad_count = 0;

  __device__ __forceinline__ int& At(int quad, int x, int y) const { return quads.At(x, quad * height + y); }
};

struct ConvolutionSource {
  DeviceTensor tensor = {};
  int scale_change = 0;  // The source's scale minus the output's, from -1 to 1; see refinement::TensorSpec.
};

struct Convolution {
  DeviceView<int> words;  // One row that holds Network::words.
  networks::Layer layer;
  ConvolutionSource sources[refinement::kMaxSourceCount] = {};  // An unused one has no quads.
  int padding = 0;  // Either 0, or the kernel's radius to give the output the size of the input.
  DeviceTensor output;
  // If it has rows, it receives the signs of the sums as bits, and `output` only gives the size. It is stacked, and
  // omits as many rows between the two views as it has fewer than `output`.
  DeviceView<uint8_t> signs = {};
};

void LaunchConvolution(const LaunchContext& context, const Convolution& convolution);

// ---- Preprocessing and features

// `gray_mapping` is one element, and is read only for kMono16. It is in device memory, so that a graph does not depend
// on its value.
void LaunchGrayscale(const LaunchContext& context, DeviceView<uint8_t> images, PixelFormat format,
                     DeviceView<GrayMapping> gray_mapping, DeviceView<uint16_t> gray_views);
void LaunchRectify(const LaunchContext& context, DeviceView<SourceRun> maps, DeviceView<uint16_t> raw_gray_views,
                   DeviceView<uint16_t> gray_views);
void LaunchConvertToMono8(const LaunchContext& context, DeviceView<uint16_t> gray_views, DeviceView<uint8_t> results);
// Blurs `gray_views` in place. `scratch` has the same size.
void LaunchBlur(const LaunchContext& context, const FilterPlan& filters, DeviceView<uint16_t> scratch,
                DeviceView<uint16_t> gray_views);
void LaunchSobel(const LaunchContext& context, DeviceView<uint16_t> gray_views, DeviceView<uint16_t> edges);
void LaunchDownsample(const LaunchContext& context, DeviceView<uint16_t> gray_views,
                      DeviceView<uint16_t> coarse_gray_views);
void LaunchFeatures(const LaunchContext& context, const LevelPlan& level, DeviceView<uint16_t> gray_views,
                    DeviceView<uint32_t> features);
// Each `scratch` tensor fits the widest layer for both views, each with a border of kConvolutionRadius.
void LaunchDescriptors(const LaunchContext& context, DeviceView<int> network_words, DeviceView<uint16_t> gray_views,
                       const std::array<DeviceTensor, 2>& scratch, DeviceView<uint2> descriptors);
// The features of a cost volume: bits 16 to 31 hold the result of ComputeFineGradient.
void LaunchFineFeatures(const LaunchContext& context, DeviceView<uint16_t> gray_views, DeviceView<uint32_t> features);

// ---- The banded solver

// `seeds` has one element per position of the seed grid; see core/seeds.h.
void LaunchSeeds(const LaunchContext& context, const LevelPlan& level, DeviceView<uint16_t> gray_views,
                 DeviceView<uint16_t> seeds);
// `seeds` is read only if level.uses_seeds. `bands` has one row per row of tiles, which holds the slot_count labels of
// each tile in turn.
void LaunchBands(const LaunchContext& context, const LevelPlan& level, DeviceView<uint16_t> coarse_map,
                 DeviceView<uint16_t> seeds, DeviceView<uint16_t> bands);

// A Prior in device memory. The views have height 0 if there is no prior.
struct DevicePrior {
  DeviceView<int16_t> disparity;
  DeviceView<uint8_t> weight;
};

struct SolverBuffers {
  DeviceView<uint32_t> features;
  DeviceView<uint16_t> bands;       // Unused at the coarsest level.
  DeviceView<uint16_t> coarse_map;  // The next coarser level's disparity map; unused at the coarsest level.
  DeviceView<uint2> volume;         // Scratch memory: GetSlotGroupCount rows per image row.
  DeviceView<uint32_t> decisions;
  DevicePrior prior;
  DeviceView<uint2> descriptors;  // Height 0 unless the level uses the learned cost.
};

void LaunchSolve(const LaunchContext& context, const LevelPlan& level, const SolverBuffers& buffers);

// ---- Refinement and output

// These two write `map` from `decisions`, without and with the left-right check.
void LaunchExtractMap(const LaunchContext& context, DeviceView<uint32_t> decisions, DeviceView<uint16_t> map);
void LaunchLeftRightCheck(const LaunchContext& context, const LevelPlan& level, DeviceView<uint32_t> decisions,
                          DeviceView<uint16_t> map);

inline constexpr int kSpeckleTileSide = 32;
inline constexpr int kTileBorderCells = 4 * kSpeckleTileSide;

// The speckle filter's scratch memory; see speckles.cu. `component_labels` has the size of the map. The others have
// kTileBorderCells columns and one row per tile.
struct SpeckleBuffers {
  DeviceView<uint8_t> component_labels;
  DeviceView<uint32_t> borders;
  DeviceView<int> parents;
  DeviceView<int> areas;
};

void LaunchSpeckles(const LaunchContext& context, const LevelPlan& level, const SpeckleBuffers& scratch,
                    DeviceView<uint16_t> map);
void LaunchFill(const LaunchContext& context, DeviceView<uint16_t> map);
void LaunchMedian(const LaunchContext& context, const LevelPlan& level, int stride, DeviceView<uint16_t> guide,
                  DeviceView<uint16_t> map, DeviceView<uint16_t> result);

// The results of the tests of core/evidence.h, with one element per position of a test's narrowest window.
struct ValidationBuffers {
  DeviceView<uint16_t> correlation;
  DeviceView<uint16_t> periodicity;
  DeviceView<int2> block_sums;  // One element per block of the correlation grid: the product and the energy.
};

// Updates `map` and the margins in `decisions` in place.
void LaunchValidate(const LaunchContext& context, const FramePlan& plan, DeviceView<uint16_t> gray_views,
                    const ValidationBuffers& scratch, DeviceView<uint16_t> map, DeviceView<uint32_t> decisions);

struct RefinementBuffers {
  DeviceView<int> network_words;
  std::array<DeviceTensor, refinement::kTensorCount> tensors;
  DeviceView<int> means;
  DeviceView<int> planes;
  // The results of the plane filter's two passes. Each stacks two directions, which have the rows of each moment in
  // turn.
  DeviceView<float> row_moments;
  DeviceView<float> column_moments;
};

// Takes the stages from kNodeFeatures to kSelection. The last updates `map` and the margins in `decisions` in place.
void LaunchRefinementStage(const LaunchContext& context, const FramePlan& plan, Stage stage, DeviceView<uint16_t> guide,
                           DeviceView<int2> block_sums, const RefinementBuffers& buffers, DeviceView<uint16_t> map,
                           DeviceView<uint32_t> decisions);

// Updates `map` and the margins in `decisions` in place. `runs` is scratch memory with one element per outline cell.
void LaunchOutlineFill(const LaunchContext& context, const LevelPlan& level, DeviceView<uint16_t> gray_views,
                       DeviceView<UniformRun> runs, DeviceView<uint16_t> map, DeviceView<uint32_t> decisions);

// The device copies of RunOutputs. An output that was not requested has height 0.
struct OutputBuffers {
  PixelFormat disparity_format = PixelFormat::kFloat32;
  DeviceView<uint8_t> disparity;  // The bytes of pixels in `disparity_format`.
  DeviceView<uint8_t> confidence;
  DeviceView<uint8_t> grayscale;  // Stacked.
};

void LaunchOutput(const LaunchContext& context, const LevelPlan& level, bool fill_holes, DeviceView<uint16_t> map,
                  DeviceView<uint32_t> decisions, const OutputBuffers& outputs);

}  // namespace stereobp::cuda
