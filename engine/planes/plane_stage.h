// The plane stage: models a disparity map as slanted planes on superpixels, and converts them to a prior for a second
// grid solve. It runs on the host with every back end. A grid solve is one Backend::Run: the banded or the cost-volume
// solver on the pixel grid.
//
// The grid solver regularizes each pixel against its four neighbors only, so it is biased toward fronto-parallel
// surfaces and follows reflections. Planes regularize over longer distances, but their borders are coarse. As a weak
// prior, they determine the disparity where the matching cost is ambiguous and preserve fine detail where it is not.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/core/host_context.h"
#include "engine/plan/backend.h"
#include "engine/plan/prior.h"
#include "engine/planes/displets/displet_stage.h"
#include "engine/planes/particle_bp.h"

namespace stereobp::planes {

// For each frame, call Prepare, run the first grid solve, call Fit, and run the second grid solve.
class PlaneStage {
 public:
  static size_t EstimateMemoryBytes(const StereoPair& pair, const Params& params);

  // Allocates memory and returns the outputs for the first solve, which must fill holes.
  RunOutputs Prepare(ImageSize size, const Params& params);

  // Fits planes to the first solve's result. The returned prior is within `range`, and valid until the next Prepare.
  // context.scratch is not used.
  Prior Fit(const StereoPair& pair, const Params& params, DisparityRange range, const HostContext& context);

  // Configures the second solve's `plan` to use the prior from Fit.
  static void AddPriorToPlan(FramePlan& plan);

  // Returns the vehicles that have an active displet after the last Fit.
  [[nodiscard]] std::vector<FoundObject> GetFoundObjects() const { return displet_stage_.GetFoundObjects(); }
  // The energy after each iteration of the last Fit.
  [[nodiscard]] std::span<const double> energies() const { return energies_; }
  [[nodiscard]] const Superpixels& superpixels() const { return superpixels_; }
  [[nodiscard]] size_t allocated_bytes() const { return allocated_bytes_ + displet_stage_.allocated_bytes(); }

 private:
  Prior RenderPrior(const Params& params, DisparityRange range, const HostContext& context);

  PixelData pixels_;
  Superpixels superpixels_;
  BoundaryGraph boundary_graph_;
  ParticleBp solver_;
  displets::DispletStage displet_stage_;
  std::vector<double> energies_;
  std::vector<int16_t> prior_disparity_;
  std::vector<uint8_t> prior_weight_;
  size_t allocated_bytes_ = 0;  // Excluding displet_stage_.
};

}  // namespace stereobp::planes
