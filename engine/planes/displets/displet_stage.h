// Displets (Güney and Geiger, 2015): fitted vehicle hulls that the plane stage's optimization can activate.
//
// An active displet lowers the energy by a reward for the part of the mask that it covers. Each of the vehicle's
// superpixels whose plane differs from the displet's adds a penalty, which is lower near the outline. The hull of a
// displet that is active after the optimization becomes a strong prior for the second grid solve. A mask that yields no
// displets does not affect the result.
//
// A detected mask is derived from the disparity map, so it is no independent evidence for the plane energy. Its best
// accepted hulls are always active, leave the superpixels and planes unchanged, and correct only matches behind them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/planes/displets/detector.h"
#include "engine/planes/displets/hull_disparity_map.h"
#include "engine/planes/particle_bp.h"

namespace stereobp::displets {

// For each frame, call the methods from FitHulls to GetFoundObjects in order. The arguments of FitHulls must remain
// valid until the last call.
class DispletStage {
 public:
  static size_t EstimateMemoryBytes(ImageSize size, bool detect);
  [[nodiscard]] size_t allocated_bytes() const { return allocated_bytes_ + detector_.allocated_bytes(); }

  // Fits and validates hulls for the vehicles of `mask`, which may be null. Returns the labels for PixelData::segments,
  // or an empty span if no hull was accepted or the mask is detected. pixels.segments must be empty.
  std::span<const uint8_t> FitHulls(const planes::PixelData& pixels, const ObjectMask* mask, int seed,
                                    const HostContext& context);

  // Returns one node, with no active displet, for each vehicle that has an accepted hull, unless the mask is detected.
  // ParticleBp updates them.
  std::span<planes::ObjectNode> MakeObjectNodes(std::span<const planes::Superpixel> superpixels, const Params& params,
                                                const HostContext& context);

  // Overwrites the prior where the first solve disagrees with an active displet's hull, if the hull is within `range`.
  void RenderPrior(const planes::Superpixels& superpixels, DisparityRange range, const HostContext& context,
                   std::span<int16_t> prior_disparity, std::span<uint8_t> prior_weight);

  // Returns the vehicles that have an active displet.
  [[nodiscard]] std::vector<FoundObject> GetFoundObjects() const;

 private:
  struct Vehicle {
    int region_index = 0;
    // The region's outline is aligned with image edges, so the mask is more reliable than the disparity map. True for a
    // detected mask, whose CRF has already removed the background.
    bool has_aligned_outline = false;
    int displet_count = 0;
    std::array<const Proposal*, planes::ObjectNode::kMaxDispletCount> displets = {};  // The accepted proposals.
  };

  [[nodiscard]] const Region& GetRegion(const Vehicle& vehicle) const {
    return region_map_.regions()[vehicle.region_index];
  }

  void ValidateProposals(const DispletKernels& kernels, Vehicle& vehicle);
  void RemoveUnreliableVehicles();
  [[nodiscard]] std::optional<int> GetActiveDisplet(int vehicle_index) const {
    return is_mask_detected_ ? 0 : nodes_[vehicle_index].active_displet;
  }
  void RenderDisplet(const DispletKernels& kernels, const Vehicle& vehicle, int displet_index);
  void ComputeNodeTerms(const Vehicle& vehicle, std::span<const planes::Superpixel> superpixels, float max_pixel_cost,
                        SimdTarget simd_target, planes::ObjectNode& node);

  Observations observations_;
  bool is_mask_detected_ = false;
  VehicleDetector detector_;
  RegionMap region_map_;
  ProposalGenerator proposal_generator_;
  HullDisparityMap hull_map_;
  std::vector<Vehicle> vehicles_;
  std::vector<uint8_t> segments_;           // For each pixel, 1 + its index in vehicles_, or 0.
  std::vector<uint8_t> outline_distances_;  // For each pixel of a vehicle, its distance from the segment's outline.
  std::vector<planes::ObjectNode> nodes_;   // Parallel to vehicles_, or empty for a detected mask.
  std::vector<planes::ObjectNode::Edge> edges_;  // The storage of every node's edges.
  size_t allocated_bytes_ = 0;                   // Excluding detector_.
};

}  // namespace stereobp::displets
