// The launchers of the min-sum solvers on a cost volume, which holds 16 bits per pixel and label.
//
// Element (x * group count + g, y) of a cost buffer holds labels 8 * g to 8 * g + 7 of pixel (x, y). A message buffer
// has four such rows per image row, one per Direction. The padding after the last label has unspecified values within
// the valid range of a cost or message.
#pragma once

#include "engine/backends/cuda/kernels.h"
#include "engine/plan/volume_arithmetic.h"

namespace stereobp::cuda {

constexpr int GetLabelGroupCount(const VolumePlan& plan) { return CeilDiv(plan.label_count, kSlotsPerGroup); }

// One level of the cost pyramid, and the latest outgoing messages of its pixels.
struct VolumeLevel {
  VolumePlan plan;
  int width = 0;
  int height = 0;
  DeviceView<uint4> costs;
  DeviceView<uint16_t> guide;        // Height 0 if every pair of neighbors has edge class 0.
  DeviceView<uint4> messages;        // Height 0 if all messages are 0.
  bool has_parent_messages = false;  // `messages` belongs to the next coarser level.
};

// `features` is stacked scratch memory, which only DataCost::kCensusGradient uses.
void LaunchVolumeCosts(const LaunchContext& context, const FramePlan& plan, DeviceView<uint16_t> gray_views,
                       DeviceView<uint32_t> features, const DevicePrior& prior, DeviceView<uint4> costs);

// Writes the costs of the level that is next coarser than `fine`.
void LaunchSumCosts(const LaunchContext& context, const VolumeLevel& fine, DeviceView<uint4> coarse_costs);

// Initializes each pixel's four messages with those of its parent in the pyramid.
void LaunchCopyParentMessages(const LaunchContext& context, const VolumeLevel& volume, DeviceView<uint4> messages);

// Runs one iteration of the plan's schedule. `messages` may alias volume.messages unless the schedule is synchronous.
// The checkerboard schedule writes only the messages of that iteration's senders.
void LaunchIteration(const LaunchContext& context, const VolumeLevel& volume, int iteration,
                     DeviceView<uint4> messages);

void LaunchSelectLabels(const LaunchContext& context, const VolumeLevel& volume, bool subpixel, int min_margin,
                        DeviceView<uint32_t> decisions);

// Writes the energy of `decisions`, which must hold integer labels, to the single element of `energy`.
void LaunchEnergy(const LaunchContext& context, const VolumeLevel& volume, DeviceView<uint32_t> decisions,
                  DeviceView<unsigned long long> energy);

}  // namespace stereobp::cuda
