// Distributes one pixel's labels over adjacent lanes of a warp, for the cost-volume kernels.
//
// Each lane holds 8 consecutive labels, or 32 if the label count exceeds 256, two per register. A pixel's lane count is
// a power of two. The padding after the last label is masked with kPaddingCost, so it is never selected and never
// affects a message.
#pragma once

#include "engine/backends/cuda/kernel_support.cuh"
#include "engine/backends/cuda/volume/kernels.h"

namespace stereobp::cuda {

// Like PackedPair, but for values up to 65535.
struct FullRangePair {
  uint32_t bits;
};

__device__ __forceinline__ FullRangePair BroadcastFullRange(uint32_t value) { return {value * kPackedOnes}; }
__device__ __forceinline__ FullRangePair Min(FullRangePair a, FullRangePair b) { return {__vminu2(a.bits, b.bits)}; }
__device__ __forceinline__ FullRangePair Add(FullRangePair a, FullRangePair b) { return {a.bits + b.bits}; }
__device__ __forceinline__ FullRangePair Sub(FullRangePair a, FullRangePair b) { return {a.bits - b.bits}; }

template <int kLaneLabelCount>
class LabelLanes {
 public:
  static constexpr int kLabelsPerLane = kLaneLabelCount;
  static constexpr int kPairsPerLane = kLabelsPerLane / 2;

  // One lane's values. Pair i holds the lane's labels 2 * i and 2 * i + 1.
  struct Values {
    __device__ __forceinline__ int operator[](int i) const { return pairs[i / 2].bits >> 16 * (i % 2) & 0xffff; }

    FullRangePair pairs[kPairsPerLane];
  };

  template <class MakePairFunction>
  __device__ __forceinline__ static Values MakeValues(const MakePairFunction& make_pair) {
    Values values;
#pragma unroll
    for (int i = 0; i < kPairsPerLane; ++i) values.pairs[i] = make_pair(i);
    return values;
  }

  __device__ __forceinline__ static Values AddValues(const Values& a, const Values& b) {
    return MakeValues([&](int i) { return Add(a.pairs[i], b.pairs[i]); });
  }

  // log2 of the number of lanes per pixel.
  __host__ __device__ static int GetLaneBits(int label_count) {
    int bits = 0;
    while (kLabelsPerLane << bits < label_count) ++bits;
    return bits;
  }

  __device__ explicit LabelLanes(const VolumePlan& plan)
      : label_count_(plan.label_count),
        group_count_(GetLabelGroupCount(plan)),
        pass_count_(plan.penalty.GetPassCount()),
        lane_bits_(GetLaneBits(plan.label_count)),
        lane_(threadIdx.x & (GetLaneCount() - 1)) {}

  // The index of the pixel or line that this lane processes.
  __device__ int GetItemIndex() const { return (blockIdx.x * blockDim.x + threadIdx.x) >> lane_bits_; }
  __device__ int GetFirstLabel() const { return lane_ * kLabelsPerLane; }

  __device__ __forceinline__ Values Load(DeviceView<uint4> buffer, int x, int row) const {
    Values values;
#pragma unroll
    for (int i = 0; i < kPairsPerLane; i += 4) {
      const uint4 group = buffer.Read(x * group_count_ + min(GetGroupIndex(i), group_count_ - 1), row);
      values.pairs[i] = {group.x};
      values.pairs[i + 1] = {group.y};
      values.pairs[i + 2] = {group.z};
      values.pairs[i + 3] = {group.w};
    }
    return values;
  }

  __device__ __forceinline__ void Store(DeviceView<uint4> buffer, int x, int row, const Values& values) const {
    const auto& pairs = values.pairs;
#pragma unroll
    for (int i = 0; i < kPairsPerLane; i += 4) {
      if (GetGroupIndex(i) >= group_count_) return;
      buffer.At(x * group_count_ + GetGroupIndex(i), row) = {pairs[i].bits, pairs[i + 1].bits, pairs[i + 2].bits,
                                                             pairs[i + 3].bits};
    }
  }

  // Sets `padding_bits` in the values after the last label.
  __device__ __forceinline__ Values MaskPadding(const Values& values, uint32_t padding_bits = kPaddingCost) const {
    const int valid_count = label_count_ - GetFirstLabel();
    return MakeValues([&](int i) {
      return FullRangePair{values.pairs[i].bits | (valid_count <= 2 * i       ? padding_bits * kPackedOnes
                                                   : valid_count == 2 * i + 1 ? padding_bits << 16
                                                                              : 0)};
    });
  }

  // The message that pixel (x, y) receives from its neighbor in `direction`; 0 if there is no such neighbor.
  __device__ __forceinline__ Values LoadIncomingMessage(const VolumeLevel& volume, int x, int y, int direction) const {
    const int neighbor_x = x + GetOffsetX(direction);
    const int neighbor_y = y + GetOffsetY(direction);
    if (volume.messages.height == 0 || neighbor_x < 0 || neighbor_y < 0 || neighbor_x >= volume.width ||
        neighbor_y >= volume.height) {
      return {};
    }
    const int shift = volume.has_parent_messages ? 1 : 0;
    return Load(volume.messages, neighbor_x >> shift,
                (neighbor_y >> shift) * kDirectionCount + GetOppositeDirection(direction));
  }

  // The minimum over a pixel's lanes, separately for each half.
  __device__ __forceinline__ FullRangePair ReduceMinAcrossLanes(FullRangePair value) const {
#pragma unroll
    for (int xor_mask = 1; xor_mask < kWarpSize; xor_mask *= 2) {
      if (xor_mask < GetLaneCount()) value = Min(value, {__shfl_xor_sync(kFullWarpMask, value.bits, xor_mask)});
    }
    return value;
  }

  // The minimum over all of a pixel's values, in both halves.
  __device__ __forceinline__ FullRangePair ReduceMin(const Values& values) const {
    FullRangePair minimum = values.pairs[0];
#pragma unroll
    for (int i = 1; i < kPairsPerLane; ++i) minimum = Min(minimum, values.pairs[i]);
    return ReduceMinAcrossLanes(Min(minimum, {__byte_perm(minimum.bits, 0, 0x1032)}));
  }

  // The message to one neighbor. `sums` is the pixel's cost plus the messages from its other three neighbors.
  __device__ __forceinline__ Values ComputeOutgoingMessage(const VolumeLevel& volume, Values sums,
                                                           int edge_class) const {
    const PenaltyPlan& penalty = volume.plan.penalty;
    const FullRangePair minimum = ReduceMin(sums);
    const FullRangePair step = BroadcastFullRange(penalty.step[edge_class]);
#pragma unroll 1
    for (int pass = 0; pass < pass_count_; ++pass) {
      sums = ApplyPass<1>(sums, penalty.GetPassDistance(pass), {step.bits * penalty.GetPassMultiplier(pass)});
    }
    const FullRangePair cap = BroadcastFullRange(penalty.cap[edge_class]);
    return MakeValues([&](int i) { return NormalizeMessage(sums.pairs[i], minimum, cap); });
  }

 private:
  __device__ int GetLaneCount() const { return 1 << lane_bits_; }
  __device__ int GetGroupIndex(int pair) const { return (lane_ * kPairsPerLane + pair) / 4; }

  __device__ __forceinline__ FullRangePair ShuffleFromLane(FullRangePair pair, int lane_offset) const {
    const uint32_t bits = __shfl_sync(kFullWarpMask, pair.bits, threadIdx.x + lane_offset);
    return static_cast<unsigned>(lane_ + lane_offset) < static_cast<unsigned>(GetLaneCount())
               ? FullRangePair{bits}
               : BroadcastFullRange(kPaddingCost);
  }

  // One pass of the lower envelope; see PenaltyPlan. `distance` is a power of two and at least kDistance. The recursion
  // makes it a compile-time constant, because registers cannot be indexed dynamically.
  template <int kDistance>
  __device__ __forceinline__ Values ApplyPass(const Values& values, int distance, FullRangePair penalty) const {
    if constexpr (kDistance < kLabelsPerLane) {
      if (distance > kDistance) return ApplyPass<2 * kDistance>(values, distance, penalty);
    }
    const int lane_offset = kDistance < kLabelsPerLane ? 1 : distance / kLabelsPerLane;
    const auto get_pair = [&](int i) {
      const FullRangePair own = values.pairs[(i + kPairsPerLane) % kPairsPerLane];
      return i < 0 ? ShuffleFromLane(own, -lane_offset) : i >= kPairsPerLane ? ShuffleFromLane(own, lane_offset) : own;
    };
    return MakeValues([&](int i) {
      const FullRangePair same = values.pairs[i];
      if constexpr (kDistance == 1) {
        return ApplyEnvelopePass(same, {__byte_perm(get_pair(i - 1).bits, same.bits, 0x5432)},
                                 {__byte_perm(same.bits, get_pair(i + 1).bits, 0x5432)}, penalty);
      } else {
        return ApplyEnvelopePass(same, get_pair(i - kDistance / 2), get_pair(i + kDistance / 2), penalty);
      }
    });
  }

  int label_count_;
  int group_count_;
  int pass_count_;
  int lane_bits_;
  int lane_;
};

__device__ __forceinline__ int GetEdgeClassToward(const VolumeLevel& volume, int x, int y, int direction) {
  if (volume.guide.height == 0) return 0;
  const int neighbor_gray = volume.guide.Read(Clamp(x + GetOffsetX(direction), 0, volume.width - 1),
                                              Clamp(y + GetOffsetY(direction), 0, volume.height - 1));
  return GetEdgeClass(volume.guide.Read(x, y) >> 8, neighbor_gray >> 8);
}

using NarrowLabelLanes = LabelLanes<kSlotsPerGroup>;
using WideLabelLanes = LabelLanes<kMaxDisparities / kWarpSize>;

// Launches the kernel instantiation that fits the plan's label count, with one pixel's lanes for each item index below
// `item_count`, in each of `row_count` rows. Excess lanes must execute the shuffles, but must not write.
template <class Kernel, class... Arguments>
void LaunchOverLabels(const LaunchContext& context, const VolumePlan& plan, int item_count, int row_count,
                      Kernel narrow_kernel, Kernel wide_kernel, const Arguments&... arguments) {
  const bool is_narrow = plan.label_count <= NarrowLabelLanes::kLabelsPerLane * kWarpSize;
  const int lane_bits =
      is_narrow ? NarrowLabelLanes::GetLaneBits(plan.label_count) : WideLabelLanes::GetLaneBits(plan.label_count);
  const int thread_count = context.config.volume_threads;
  LaunchKernel(context, dim3(CeilDiv(item_count << lane_bits, thread_count), row_count), thread_count,
               is_narrow ? narrow_kernel : wide_kernel, arguments...);
}

}  // namespace stereobp::cuda
