// Generates test cases, and compares back ends with the reference back end after every step.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "engine/plan/backend.h"

namespace stereobp::test {

// The pixel values of a test case: a synthetic scene, uniform noise, a constant, or a scene with a thin pole, stripes
// and a saturated panel from column 100 on.
enum class Content : uint8_t { kScene, kNoise, kFlat, kHazards };

// A stereo pair with padded, misaligned rows, and the parameters with which to match it.
struct MatchCase {
  int width = 0;
  int height = 0;
  Params params;  // If num_disparities is unset, the case runs PlanGrayscaleRun instead of PlanFrame.
  PixelFormat input_format = PixelFormat::kMono8;
  PixelFormat output_format = PixelFormat::kFloat32;
  Content content = Content::kScene;
  uint32_t seed = 1;
  int prior_truncation = 0;  // PriorPlan::near_truncation. If positive, each pixel has a random prior.
  int bit_depth = 0;         // As in StereoPair.
  // If set, the views have this size and are rectified with SyntheticMaps, and the grayscale outputs are requested.
  ImageSize raw_size = {};
  double distortion_severity = 1;  // The `severity` of SyntheticMaps.
};

std::ostream& operator<<(std::ostream& out, const MatchCase& match_case);

// Cases for the banded solver: sizes at vector, tile and block boundaries, every pixel format and band size, and the
// limits of the parameters.
std::vector<MatchCase> MakeEdgeCases();

// Cases for the learned cost, with sizes at block boundaries.
std::vector<MatchCase> MakeLearnedEdgeCases();

// A case for the banded solver with a random size up to max_width x max_height and random parameters.
MatchCase MakeRandomCase(uint32_t seed, int max_width, int max_height);

// The equivalents for the filters and the cost-volume solvers. Use small sizes, because the reference's run time is
// quadratic in the label count.
std::vector<MatchCase> MakeVolumeEdgeCases();
MatchCase MakeRandomVolumeCase(uint32_t seed, int max_width, int max_height);

// For each back end, compares the Snapshot of every step of a traced run. Then compares the iteration energies and the
// outputs of an untraced run, including the row padding, which must be unmodified.
void ExpectSameAsReference(const std::vector<Backend*>& backends, const MatchCase& match_case);

}  // namespace stereobp::test
