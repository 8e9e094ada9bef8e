// The min-sum message-passing schedules on a cost volume; volume/kernels.h describes the memory layout. All are bound
// by memory bandwidth, so a level's first iteration reads the coarser level's messages in place, without a copy.
#include "engine/backends/cuda/volume/label_lanes.cuh"

namespace stereobp::cuda {
namespace {

// A thread owns one group of labels of one message.
__global__ void __launch_bounds__(kMaxBlockThreads)
    CopyParentMessages(const __grid_constant__ VolumeLevel volume, DeviceView<uint4> messages) {
  const int group_count = GetLabelGroupCount(volume.plan);
  ForEachPixel(messages.width, messages.height, [&](unsigned column, int row) {
    const int parent_row = row / (2 * kDirectionCount) * kDirectionCount + row % kDirectionCount;
    messages.At(column, row) =
        volume.messages.height == 0
            ? uint4{}
            : volume.messages.Read(column / group_count / 2 * group_count + column % group_count, parent_row);
  });
}

// Each sending pixel has one set of lanes (see LabelLanes), which reads five label vectors and writes four. In the
// checkerboard schedule, no sender reads a message that another sender writes.
template <class Lanes>
__global__ void __launch_bounds__(kMaxVolumeThreads)
    SendMessages(const __grid_constant__ VolumeLevel volume, int iteration, DeviceView<uint4> messages) {
  const Lanes lanes(volume.plan);
  const int y = blockIdx.y;
  const int sender_x = volume.plan.schedule == Schedule::kCheckerboard
                           ? GetFirstSenderColumn(2 * lanes.GetItemIndex(), y, iteration)
                           : lanes.GetItemIndex();
  const bool is_inside = sender_x < volume.width;
  // A lane outside the image must not load messages, because those around the last pixel may be written concurrently.
  // Column -2 has no neighbor inside the image.
  const int x = min(sender_x, volume.width - 1);
  typename Lanes::Values incoming[kDirectionCount];
#pragma unroll
  for (int direction = 0; direction < kDirectionCount; ++direction) {
    incoming[direction] = lanes.LoadIncomingMessage(volume, is_inside ? x : -2, y, direction);
  }
  auto belief = lanes.MaskPadding(lanes.Load(volume.costs, x, y));
#pragma unroll
  for (const auto& message : incoming) belief = Lanes::AddValues(belief, message);
#pragma unroll
  for (int direction = 0; direction < kDirectionCount; ++direction) {
    const auto sums = Lanes::MakeValues([&](int i) { return Sub(belief.pairs[i], incoming[direction].pairs[i]); });
    const auto message = lanes.ComputeOutgoingMessage(volume, sums, GetEdgeClassToward(volume, x, y, direction));
    if (is_inside) lanes.Store(messages, x, y * kDirectionCount + direction, message);
  }
}

// One set of lanes sweeps a whole row or column in one direction: `first_direction`, or its opposite if blockIdx.y is
// 1. The message stays in registers, and each step's inputs are prefetched kPrefetchDistance steps earlier.
template <class Lanes>
__global__ void __launch_bounds__(kMaxVolumeThreads)
    SweepLines(const __grid_constant__ VolumeLevel volume, int first_direction, DeviceView<uint4> messages) {
  constexpr int kPrefetchDistance = Lanes::kLabelsPerLane == kSlotsPerGroup ? 4 : 1;
  const Lanes lanes(volume.plan);
  const int direction = first_direction + blockIdx.y;
  const bool along_rows = first_direction == kLeft;
  const int length = along_rows ? volume.width : volume.height;
  const int line_count = along_rows ? volume.height : volume.width;
  const int line = min(lanes.GetItemIndex(), line_count - 1);
  const auto get_position = [&](int step) { return blockIdx.y == 0 ? length - 1 - step : step; };
  const auto get_x = [&](int step) { return along_rows ? get_position(step) : line; };
  const auto get_y = [&](int step) { return along_rows ? line : get_position(step); };

  struct Inputs {
    typename Lanes::Values cost;
    typename Lanes::Values lateral_messages[2];
    int edge_class;
  };
  const auto load_inputs = [&](int step) {
    const int x = get_x(min(step, length - 1));
    const int y = get_y(min(step, length - 1));
    return Inputs{lanes.Load(volume.costs, x, y),
                  {lanes.LoadIncomingMessage(volume, x, y, along_rows ? kUp : kLeft),
                   lanes.LoadIncomingMessage(volume, x, y, along_rows ? kDown : kRight)},
                  GetEdgeClassToward(volume, x, y, direction)};
  };
  Inputs prefetched[kPrefetchDistance];
#pragma unroll
  for (int i = 0; i < kPrefetchDistance; ++i) prefetched[i] = load_inputs(i);

  typename Lanes::Values message{};
#pragma unroll 1
  for (int first = 0; first < length; first += kPrefetchDistance) {
#pragma unroll
    for (int i = 0; i < kPrefetchDistance; ++i) {
      const int step = first + i;
      if (step == length) return;
      const auto& [cost, lateral_messages, edge_class] = prefetched[i];
      const auto sums = Lanes::AddValues(Lanes::AddValues(lanes.MaskPadding(cost), message),
                                         Lanes::AddValues(lateral_messages[0], lateral_messages[1]));
      const int edge = edge_class;
      prefetched[i] = load_inputs(step + kPrefetchDistance);
      message = lanes.ComputeOutgoingMessage(volume, sums, edge);
      if (lanes.GetItemIndex() < line_count) {
        lanes.Store(messages, get_x(step), get_y(step) * kDirectionCount + direction, message);
      }
    }
  }
}

}  // namespace

void LaunchCopyParentMessages(const LaunchContext& context, const VolumeLevel& volume, DeviceView<uint4> messages) {
  LaunchOverPixels(context, messages.width, messages.height, 1, CopyParentMessages, volume, messages);
}

void LaunchIteration(const LaunchContext& context, const VolumeLevel& volume, int iteration,
                     DeviceView<uint4> messages) {
  const VolumePlan& plan = volume.plan;
  if (plan.schedule != Schedule::kSweeps) {
    const int sender_count = plan.schedule == Schedule::kCheckerboard ? CeilDiv(volume.width, 2) : volume.width;
    LaunchOverLabels(context, plan, sender_count, volume.height, SendMessages<NarrowLabelLanes>,
                     SendMessages<WideLabelLanes>, volume, iteration, messages);
    return;
  }
  // There are few lines, so blocks of one warp distribute them over all multiprocessors.
  LaunchContext single_warp_context = context;
  single_warp_context.config.volume_threads = kWarpSize;
  VolumeLevel volume_after_rows = volume;
  volume_after_rows.messages = messages;
  volume_after_rows.has_parent_messages = false;
  LaunchOverLabels(single_warp_context, plan, volume.height, 2, SweepLines<NarrowLabelLanes>,
                   SweepLines<WideLabelLanes>, volume, kLeft, messages);
  LaunchOverLabels(single_warp_context, plan, volume.width, 2, SweepLines<NarrowLabelLanes>, SweepLines<WideLabelLanes>,
                   volume_after_rows, kUp, messages);
}

}  // namespace stereobp::cuda
