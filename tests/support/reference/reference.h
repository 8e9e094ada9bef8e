// The reference back end: one function per Stage (see engine/plan/steps.h), in scalar loops over ints. It specifies the
// results that every other back end must reproduce bit for bit. volume.h has the cost-volume stages.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/networks/network.h"
#include "engine/plan/backend.h"
#include "tests/support/reference/int_image.h"

namespace stereobp::reference {

struct Features {
  IntImage census;
  IntImage gradient;
  std::vector<uint64_t> descriptors = {};  // Empty unless the level uses the learned cost.
};

// For each tile in row-major order, the label of each slot.
using Bands = std::vector<std::vector<int>>;

struct Solution {
  IntImage map;     // Disparity map cells; see engine/core/pixel_arithmetic.h.
  IntImage best;    // The minimum belief.
  IntImage margin;  // The second-best belief minus the minimum.
  // The CorrelationSums of each block, which ValidateSolution sets.
  IntImage block_products = {};
  IntImage block_energies = {};
};

struct SolveInputs {
  const LevelPlan& level;
  const IntImage& gray;  // The left view.
  const Features& left;
  const Features& right;
  const Bands& bands;           // Unused unless level.IsBanded().
  const IntImage& coarser_map;  // Unused unless level.IsBanded().
  Prior prior = {};
  int prior_width = 0;  // The full-resolution width.
};

// prepare.cc

// Returns the left and right views, rectified if the pair has maps.
std::array<IntImage, 2> ConvertToGrayscale(const StereoPair& pair);
IntImage Downsample(const IntImage& gray);
Features ComputeFeatures(const IntImage& gray, const LevelPlan& level);
Bands SelectBands(const IntImage& coarser_map, const LevelPlan& level);

// seeds.cc

IntImage FindSeeds(const std::array<IntImage, 2>& views, const LevelPlan& level);
void AddSeedsToBands(const IntImage& seeds, const IntImage& coarser_map, const LevelPlan& level, Bands& bands);

// filters.cc

IntImage ApplyBlur(const IntImage& gray, const FilterPlan& filters);
IntImage ApplySobel(const IntImage& gray);
// Runs Stage::kCompensate or Stage::kEdges in place by calling engine/preprocess, which all back ends share.
void ApplyHostFilter(Stage stage, const FilterPlan& filters, std::array<IntImage, 2>& views);

// networks.cc

using Channels = std::vector<IntImage>;

// A convolution without padding, so each side of the result is smaller by the kernel size minus one. Returns the
// activations, or 1 for each positive sum if `returns_signs` is set.
Channels Convolve(const networks::Network& network, int layer_index, const Channels& inputs, bool returns_signs);
// Returns each pixel's learned descriptor, in row-major order.
std::vector<uint64_t> ComputeDescriptors(const IntImage& gray);

// solve.cc

Solution SolveBanded(const SolveInputs& inputs);

// refine.cc

void CheckLeftRight(IntImage& map, const IntImage& best, const LevelPlan& level);
// Invalidates the connected components that have fewer than `min_area` cells.
void MarkSpeckles(IntImage& map, int min_area);
void FillHoles(IntImage& map);
IntImage ApplyMedian(const IntImage& map, const IntImage& guide, int stride, int max_contrast);

// validate.cc

void ValidateSolution(const std::array<IntImage, 2>& views, const FramePlan& plan, Solution& solution);

// outline.cc

void FillUniformSurfaces(const std::array<IntImage, 2>& views, const LevelPlan& level, Solution& solution);

// output.cc

void WriteGrayscale(const IntImage& gray, const MutableImageView& output);
// Writes outputs.disparity and outputs.confidence.
void WriteOutputs(const Solution& solution, const LevelPlan& level, bool fill_holes, const RunOutputs& outputs);

// backend.cc

// The returned back end is single-threaded and reports no memory use. Its only cost-volume inference is min-sum.
std::unique_ptr<Backend> MakeBackend();

}  // namespace stereobp::reference
