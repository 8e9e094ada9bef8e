#include "engine/planes/displets/displet_stage.h"

#include <algorithm>
#include <numbers>

#include "engine/planes/displets/outline.h"
#include "engine/planes/energy.h"
#include "engine/planes/plane_fit.h"

namespace stereobp::displets {
namespace {

using planes::ObjectNode;
using planes::Superpixel;

static_assert(ProposalGenerator::kProposalsPerRegion <= ObjectNode::kMaxDispletCount);

// The acceptance thresholds for a proposal. They are stricter if the region's outline is not aligned with image edges.
constexpr float kMinOutlineAlignment = 1.05;
constexpr float kMinCoverage = 0.85;
constexpr float kMaxOverflow = 0.15;
constexpr float kMaxInFrontFraction = 0.2;
constexpr float kMinInlierFraction = 0.4;
constexpr float kMinInlierFractionIfUnaligned = 0.6;
constexpr float kMaxContinuity = 0.8;
constexpr float kMaxContinuityIfUnaligned = 0.5;
constexpr float kMaxContinuityIfDetected = 0.65;
constexpr float kMaxBackgroundFractionIfUnaligned = 0.15;

// The fraction of a reliable mask's regions that have a displet. A region's weight is the square root of its area.
constexpr float kMinFittedFraction = 0.65;

// Energy terms per pixel, as multiples of GetMaxPixelDataCost.
constexpr float kReward = 0.43;
constexpr float kRewardLossPerEnergy = 0.0014;  // Per unit of Hypothesis::energy above the vehicle's best displet.
constexpr float kInteriorPenalty = 1.15;
constexpr float kOutlinePenalty = 0.57;

// A pixel gets the hull as its prior if its first match is at least this many sigmas in front of or behind the hull.
// The first threshold is higher because parts such as mirrors protrude from the hull.
constexpr float kInFrontThresholdSigmas = 4;
constexpr float kBehindThresholdSigmas = 2;
constexpr float kBehindThresholdSigmasIfDetected = 2.5;
constexpr uint8_t kPriorWeightIfDetected = 128;

// The width of the band inside a region's outline in which the mask is uncertain, relative to the region's side length.
constexpr float kRelativeOutlineWidth = 0.06;
constexpr float kRelativeOutlineWidthIfDetected = 0.03;

float ComputeOutlineWidth(const Region& region, float relative_width = kRelativeOutlineWidth) {
  return relative_width * std::sqrt(static_cast<float>(region.pixel_count));
}

// A two-pass L1 distance transform within each nonzero segment. Distances saturate at 255.
void ComputeOutlineDistances(std::span<const uint8_t> segments, int width, std::vector<uint8_t>& distances) {
  distances.assign(segments.size(), UINT8_MAX);
  const int height = static_cast<int>(segments.size() / width);
  for (const int direction : {1, -1}) {
    for (int row = 0; row < height; ++row) {
      for (int column = 0; column < width; ++column) {
        const ptrdiff_t scan_index = static_cast<ptrdiff_t>(row) * width + column;
        const ptrdiff_t index = direction > 0 ? scan_index : std::ssize(segments) - 1 - scan_index;
        if (segments[index] == 0) continue;
        const auto propagate_from = [&](ptrdiff_t neighbor) {
          distances[index] = Min(distances[index], segments[neighbor] == segments[index] ? distances[neighbor] + 1 : 0);
        };
        if (column > 0) propagate_from(index - direction);
        if (row > 0) propagate_from(index - direction * width);
      }
    }
  }
}

}  // namespace

size_t DispletStage::EstimateMemoryBytes(ImageSize size, bool detect) {
  constexpr size_t kBytesPerPixel = HullDisparityMap::kBytesPerPixel + 2;  // With segments_ and outline_distances_.
  return RegionMap::EstimateMemoryBytes(size.pixel_count()) + ProposalGenerator::EstimateMemoryBytes() +
         size.pixel_count() * kBytesPerPixel + kMaxObjects * (sizeof(Vehicle) + sizeof(ObjectNode)) +
         planes::SuperpixelGrid::kMaxCellCount * sizeof(ObjectNode::Edge) +
         (detect ? VehicleDetector::EstimateMemoryBytes(size) : 0);
}

// Adds the proposals for the vehicle's region that meet the thresholds to vehicle.displets.
void DispletStage::ValidateProposals(const DispletKernels& kernels, Vehicle& vehicle) {
  const Region& region = GetRegion(vehicle);
  const int region_index = vehicle.region_index;
  for (const Proposal& proposal : proposal_generator_.proposals()) {
    const FitMetrics& metrics = proposal.metrics;
    if (proposal.region_index != region_index || metrics.coverage < kMinCoverage || metrics.overflow > kMaxOverflow ||
        metrics.in_front_fraction > kMaxInFrontFraction || metrics.inlier_fraction < kMinInlierFraction) {
      continue;
    }
    if (is_mask_detected_ &&
        !IsPlausibleDetection(kernels, observations_, proposal_generator_.road(), region, proposal))
      continue;
    if (vehicle.displet_count == 0) {
      vehicle.has_aligned_outline =
          is_mask_detected_ || ComputeOutlineAlignment(observations_, region, region_index) > kMinOutlineAlignment;
    }
    hull_map_.RenderProposal(kernels, observations_, region, proposal);
    const float continuity = ComputeOutlineContinuity(observations_, region, region_index, hull_map_.disparities());
    const bool is_accepted = vehicle.has_aligned_outline
                                 ? continuity < (is_mask_detected_ ? kMaxContinuityIfDetected : kMaxContinuity)
                                 : continuity < kMaxContinuityIfUnaligned &&
                                       metrics.inlier_fraction > kMinInlierFractionIfUnaligned &&
                                       hull_map_.InvalidateBackground(observations_, region, region_index) <
                                           kMaxBackgroundFractionIfUnaligned;
    if (is_accepted) vehicle.displets[vehicle.displet_count++] = &proposal;
  }
}

// Removes the vehicles without displets. A mask from an earlier frame or another scene has a few regions that fit by
// chance, so if most regions have no displet, the vehicles with an unaligned outline are removed too.
void DispletStage::RemoveUnreliableVehicles() {
  float fitted_weight = 0;
  float total_weight = 0;
  for (const Vehicle& vehicle : vehicles_) {
    const float weight = std::sqrt(static_cast<float>(GetRegion(vehicle).pixel_count));
    total_weight += weight;
    fitted_weight += vehicle.displet_count > 0 ? weight : 0;
  }
  const bool is_mask_reliable = fitted_weight >= kMinFittedFraction * total_weight;
  std::erase_if(vehicles_, [&](const Vehicle& vehicle) {
    return vehicle.displet_count == 0 || !(is_mask_reliable || vehicle.has_aligned_outline);
  });
}

std::span<const uint8_t> DispletStage::FitHulls(const planes::PixelData& pixels, const ObjectMask* mask, int seed,
                                                const HostContext& context) {
  vehicles_.clear();
  nodes_.clear();
  if (mask == nullptr) return {};
  if (const size_t required_bytes = EstimateMemoryBytes({pixels.width, pixels.height}, /*detect=*/false);
      required_bytes > allocated_bytes_) {
    *this = {};
    allocated_bytes_ = required_bytes;
  }
  const RectifiedCamera& camera = mask->camera;
  observations_ = {.width = pixels.width,
                   .height = pixels.height,
                   .camera = PinholeCamera(camera.focal_px, camera.focal_y_px, camera.cx_px, camera.cy_px,
                                           camera.focal_px * camera.baseline_m),
                   .disparity_offset = static_cast<float>(camera.disparity_offset_px),
                   .disparity_map = pixels.disparity,
                   .confidence = pixels.confidence,
                   .region_indices = {},
                   .grayscale = pixels.grayscale[0]};
  is_mask_detected_ = mask->detect;
  region_map_.Build(
      is_mask_detected_ ? ObjectMask{.labels = detector_.DetectVehicles(pixels, observations_, seed, context)} : *mask);
  observations_.region_indices = region_map_.region_indices();
  const std::span<const Region> regions = region_map_.regions();
  proposal_generator_.GenerateProposals(observations_, regions, mask->shapes, seed, context);

  hull_map_.Reset(observations_, regions);
  vehicles_.reserve(kMaxObjects);
  for (int i = 0; i < std::ssize(regions); ++i) vehicles_.push_back({.region_index = i});
  const DispletKernels& kernels = GetDispletKernels(context.simd_target);
  context.region.Run(vehicles_.size(), [&](int i, int /*thread*/) { ValidateProposals(kernels, vehicles_[i]); });
  RemoveUnreliableVehicles();
  if (vehicles_.empty()) return {};

  std::array<uint8_t, UINT8_MAX + 1> segment_by_region = {};
  for (size_t i = 0; i < vehicles_.size(); ++i) segment_by_region[vehicles_[i].region_index] = i + 1;
  segments_.resize(pixels.pixel_count());
  std::ranges::transform(observations_.region_indices, segments_.begin(),
                         [&](uint8_t region_index) { return segment_by_region[region_index]; });
  ComputeOutlineDistances(segments_, pixels.width, outline_distances_);
  return is_mask_detected_ ? std::span<const uint8_t>() : segments_;
}

void DispletStage::RenderDisplet(const DispletKernels& kernels, const Vehicle& vehicle, int displet_index) {
  const Region& region = GetRegion(vehicle);
  hull_map_.RenderProposal(kernels, observations_, region, *vehicle.displets[displet_index]);
  if (!vehicle.has_aligned_outline) hull_map_.InvalidateBackground(observations_, region, vehicle.region_index);
}

// Computes each displet's reward, and its plane and penalty for each edge of `node`.
void DispletStage::ComputeNodeTerms(const Vehicle& vehicle, std::span<const Superpixel> superpixels,
                                    float max_pixel_cost, SimdTarget simd_target, ObjectNode& node) {
  const auto pixel_count = static_cast<float>(GetRegion(vehicle).pixel_count);
  const float outline_width = ComputeOutlineWidth(GetRegion(vehicle));
  const std::span<const float> hull_disparities = hull_map_.disparities();
  for (int displet_index = 0; displet_index < vehicle.displet_count; ++displet_index) {
    RenderDisplet(GetDispletKernels(simd_target), vehicle, displet_index);
    const Proposal& proposal = *vehicle.displets[displet_index];
    const float excess_energy = proposal.hypothesis.energy - vehicle.displets[0]->hypothesis.energy;
    node.rewards[displet_index] =
        max_pixel_cost * pixel_count * (kReward * proposal.metrics.coverage - kRewardLossPerEnergy * excess_energy);
    for (ObjectNode::Edge& edge : node.edges) {
      const Superpixel& superpixel = superpixels[edge.superpixel_index];
      // The superpixel's samples that the hull covers, with the hull's disparities.
      planes::Samples samples = superpixel.samples;
      samples.count = 0;
      std::ranges::fill(samples.weight, 0);
      float penalty = 0;
      for (int i = 0; i < superpixel.samples.count; ++i) {
        const size_t index = observations_.GetIndex(samples.x[i], samples.y[i]);
        if (observations_.region_indices[index] != vehicle.region_index || hull_disparities[index] == 0) continue;
        samples.x[samples.count] = samples.x[i];
        samples.y[samples.count] = samples.y[i];
        samples.disparity[samples.count] = hull_disparities[index] - observations_.disparity_offset;
        samples.weight[samples.count++] = 1;
        const float interior_fraction = std::min(static_cast<float>(outline_distances_[index]) / outline_width, 1.0F);
        penalty += std::lerp(kOutlinePenalty, kInteriorPenalty, interior_fraction);
      }
      samples.reliable_count = samples.count;
      planes::Random random(0, displet_index, edge.superpixel_index);
      const planes::Plane initial_plane{.offset = samples.disparity[samples.count / 2]};
      edge.planes[displet_index] = planes::FitPlaneRobustly(planes::GetKernels(simd_target), samples, initial_plane,
                                                            superpixel.center_x, superpixel.center_y, random);
      edge.penalties[displet_index] = max_pixel_cost * penalty * samples.pixels_per_sample;
    }
  }
}

std::span<ObjectNode> DispletStage::MakeObjectNodes(std::span<const Superpixel> superpixels, const Params& params,
                                                    const HostContext& context) {
  if (vehicles_.empty() || is_mask_detected_) return {};
  nodes_.reserve(kMaxObjects);
  edges_.clear();
  edges_.reserve(planes::SuperpixelGrid::kMaxCellCount);  // Prevents reallocation, which would invalidate the spans.
  for (int i = 0; i < std::ssize(vehicles_); ++i) {
    const size_t first_edge = edges_.size();
    for (int j = 0; j < std::ssize(superpixels); ++j) {
      if (superpixels[j].segment == i + 1 && superpixels[j].samples.count > 0)
        edges_.push_back({.superpixel_index = j});
    }
    nodes_.push_back({.displet_count = vehicles_[i].displet_count, .edges = std::span(edges_).subspan(first_edge)});
  }
  context.region.Run(vehicles_.size(), [&](int i, int /*thread*/) {
    ComputeNodeTerms(vehicles_[i], superpixels, planes::GetMaxPixelDataCost(params), context.simd_target, nodes_[i]);
  });
  return nodes_;
}

void DispletStage::RenderPrior(const planes::Superpixels& superpixels, DisparityRange range, const HostContext& context,
                               std::span<int16_t> prior_disparity, std::span<uint8_t> prior_weight) {
  if (vehicles_.empty()) return;
  const auto min_disparity = static_cast<float>(range.min);
  const auto max_disparity = static_cast<float>(range.min + range.count - 1);
  context.region.Run(vehicles_.size(), [&](int i, int /*thread*/) {
    const std::optional<int> displet_index = GetActiveDisplet(i);
    if (!displet_index) return;
    const Vehicle& vehicle = vehicles_[i];
    RenderDisplet(GetDispletKernels(context.simd_target), vehicle, *displet_index);
    const Region& region = GetRegion(vehicle);
    float margin_px = vehicle.has_aligned_outline ? 0 : ComputeOutlineWidth(region);
    if (is_mask_detected_) margin_px = ComputeOutlineWidth(region, kRelativeOutlineWidthIfDetected);
    for (int y = region.top; y < region.bottom; ++y) {
      for (int x = region.left; x < region.right; ++x) {
        const size_t index = observations_.GetIndex(x, y);
        if (segments_[index] != i + 1 || static_cast<float>(outline_distances_[index]) < margin_px) continue;
        if (!vehicle.has_aligned_outline && proposal_generator_.road().ContainsPixel(observations_, x, y)) continue;
        const float hull_disparity = hull_map_.disparities()[index];
        const float disparity = hull_disparity - observations_.disparity_offset;
        if (hull_disparity == 0 || disparity < min_disparity || disparity > max_disparity) continue;
        const float sigma = observations_.ComputeSigma(hull_disparity);
        const float residual = (observations_.disparity_map[index] - disparity) / sigma;
        if (is_mask_detected_) {
          if (residual > -kBehindThresholdSigmasIfDetected) continue;
        } else {
          // Skips a superpixel for which the optimization preferred another plane despite the penalty.
          const float plane_disparity = superpixels.items[superpixels.labels[index]].plane.GetDisparity(x, y);
          if (std::abs(plane_disparity - disparity) > kInFrontThresholdSigmas * sigma) continue;
          if (residual > -kBehindThresholdSigmas && residual < kInFrontThresholdSigmas) continue;
        }
        prior_disparity[index] = std::lround(disparity * kDisparityScale);
        prior_weight[index] = is_mask_detected_ ? kPriorWeightIfDetected : UINT8_MAX;
      }
    }
  });
}

std::vector<FoundObject> DispletStage::GetFoundObjects() const {
  std::vector<FoundObject> objects;
  for (int i = 0; i < std::ssize(vehicles_); ++i) {
    const std::optional<int> displet_index = GetActiveDisplet(i);
    if (!displet_index) continue;
    const Proposal& proposal = *vehicles_[i].displets[*displet_index];
    const Region& region = GetRegion(vehicles_[i]);
    const auto& [origin, axes, size_m] = proposal.transform;
    const auto& [x, y, z] = axes;
    objects.push_back({.mask_value = is_mask_detected_ ? 0 : region.mask_value,
                       .shape = proposal.hypothesis.shape->name,
                       .size_m = size_m,
                       .position_m = {origin.x, origin.y, origin.z},
                       .camera_from_object = {x.x, y.x, z.x, x.y, y.y, z.y, x.z, y.z, z.z},
                       .yaw_rad = std::remainder(proposal.hypothesis.yaw, 2 * std::numbers::pi_v<float>),
                       .agreement = proposal.metrics.inlier_fraction,
                       .pixels = region.pixel_count});
  }
  return objects;
}

}  // namespace stereobp::displets
