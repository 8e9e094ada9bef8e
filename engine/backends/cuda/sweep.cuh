// The banded solver's message passing along the lines of a strip, in shared memory.
//
// A strip is a set of adjacent lines (rows or columns) of one solver block, as many as fill a warp. A position is a
// pixel's index along its line. A lane owns one group of eight slots of one line: lane = group * kLineCount + line.
//
// One warp sweeps the strip forward while another sweeps it backward. In its first half, each stores its incoming
// messages beside the costs. In its second half, each reads the other's messages there and writes the final values.
// Both directions therefore take one step per position in total, and no message is written to global memory.
#pragma once

#include "engine/backends/cuda/kernel_support.cuh"

namespace stereobp::cuda {

inline constexpr int kPairsPerGroup = kSlotsPerGroup / 2;
// The maximum belief. It is also the cost of a padding slot, which is too high to be selected or to affect a message.
inline constexpr int kMaxBelief = 255;

// Eight slots. Pair i holds slots i and i + 4, so that adjacent slots are in the same half of adjacent pairs.
struct alignas(16) SlotGroup {
  PackedPair pairs[kPairsPerGroup];
};

template <class MakePairFunction>
__device__ __forceinline__ SlotGroup MakeSlotGroup(const MakePairFunction& make_pair) {
  return {{make_pair(0), make_pair(1), make_pair(2), make_pair(3)}};
}

__device__ __forceinline__ PackedPair GetLowBytes(uint32_t word) { return {word & 0x00ff00ff}; }
__device__ __forceinline__ PackedPair GetHighBytes(uint32_t word) { return {__byte_perm(word, 0, 0x4341)}; }
__device__ __forceinline__ uint32_t JoinBytes(PackedPair low, PackedPair high) { return low.bits + (high.bits << 8); }
__device__ __forceinline__ PackedPair SwapHalves(PackedPair pair) { return {__byte_perm(pair.bits, 0, 0x1032)}; }
__device__ __forceinline__ PackedPair ReduceMin(const SlotGroup& group) {
  return Min(Min(group.pairs[0], group.pairs[1]), Min(group.pairs[2], group.pairs[3]));
}

// The slot indices of group `group`.
__device__ __forceinline__ SlotGroup GetSlotIndices(int group) {
  return MakeSlotGroup(
      [&](int i) { return Add(BroadcastPair(group * kSlotsPerGroup), PackPair(i, i + kPairsPerGroup)); });
}

// The kernel parameter of both sweeps; see SolverBuffers.
struct SolverArguments {
  LevelPlan level;
  DeviceView<uint32_t> left;  // The features of each view.
  DeviceView<uint32_t> right;
  DeviceView<uint16_t> labels;
  DeviceView<uint4> bands;  // The same memory as `labels`, with one group's labels per element.
  DeviceView<uint16_t> coarse_map;
  DeviceView<uint2> volume;
  DeviceView<uint32_t> decisions;
  DevicePrior prior;
  DeviceView<uint2> descriptors;
};

template <int kGroupsPerPixel, bool kIsRowStrip>
struct Strip {
  static constexpr int kGroupCount = kGroupsPerPixel;
  static constexpr int kLineCount = kWarpSize / kGroupCount;
  static constexpr bool kAlongRows = kIsRowStrip;
  // The padding avoids bank conflicts when a warp's lanes access consecutive pixels of an image row.
  static constexpr int kCellPitch = kWarpSize + (kAlongRows ? 1 : kLineCount % 8);

  struct SharedMemory {
    SlotGroup cells[kBlockSide][kCellPitch];            // Indexed by position and lane.
    uint32_t penalties[kLineCount][kBlockSide + 1];     // Of the edge between each position and the previous one.
    uint32_t penalties_by_edge_class[kEdgeClassCount];  // Bytes 0 to 2: forward step up, step down, jump.
  };

  static dim3 GetLaunchGrid(const LevelPlan& level) {
    return kAlongRows ? dim3(level.block_column_count(), CeilDiv(level.height, kLineCount))
                      : dim3(CeilDiv(level.width, kLineCount), level.block_row_count());
  }

  __device__ explicit Strip(const LevelPlan& level)
      : first_line((kAlongRows ? blockIdx.y : blockIdx.x) * kLineCount),
        line_count(min((kAlongRows ? level.height : level.width) - first_line, kLineCount)),
        start((kAlongRows ? blockIdx.x : blockIdx.y) * kBlockSide),
        extent(kAlongRows ? level.width : level.height),
        length(min(extent - start, kBlockSide)) {}

  // Image coordinates. Lines outside the image are clamped to the last line inside it.
  __device__ int GetX(int line, int position) const { return kAlongRows ? start + position : GetLineCoordinate(line); }
  __device__ int GetY(int line, int position) const { return kAlongRows ? GetLineCoordinate(line) : start + position; }
  __device__ int GetLineCoordinate(int line) const { return first_line + min(line, line_count - 1); }

  __device__ __forceinline__ SlotGroup LoadLabels(const SolverArguments& args, int line, int position,
                                                  int group) const {
    if (!args.level.IsBanded()) return GetSlotIndices(group);
    const uint4 band =
        args.bands.Read(GetX(line, position) / kTileSide * kGroupCount + group, GetY(line, position) / kTileSide);
    return {{{__byte_perm(band.x, band.z, 0x5410)},
             {__byte_perm(band.x, band.z, 0x7632)},
             {__byte_perm(band.y, band.w, 0x5410)},
             {__byte_perm(band.y, band.w, 0x7632)}}};
  }

  int first_line;
  int line_count;
  int start;   // The image coordinate of position 0.
  int extent;  // The image's size along the lines.
  int length;
};

// One lane's state for the sweep in one direction.
template <class Strip>
class Sweep {
 public:
  __device__ __forceinline__ void Initialize(const SolverArguments& args, const Strip& strip, bool backward) {
    lane_ = threadIdx.x % kWarpSize;
    line_ = lane_ % Strip::kLineCount;
    backward_ = backward;
    position_ = backward ? strip.length - 1 : 0;
    const int group = lane_ / Strip::kLineCount;
    if (!args.level.IsBanded()) {
      if (group == 0) boundary_penalty_before_ = PackPair(kMaxBelief, 0);
      if (group == Strip::kGroupCount - 1) boundary_penalty_after_ = PackPair(0, kMaxBelief);
      return;
    }

    SlotGroup labels = strip.LoadLabels(args, line_, 0, group);
    const SlotGroup first_labels = labels;
#pragma unroll
    for (int tile = 1; tile < kBlockSide / kTileSide; ++tile) {
      const SlotGroup next = strip.LoadLabels(args, line_, min(tile * kTileSide, strip.length - 1), group);
#pragma unroll
      for (int i = 0; i < kPairsPerGroup; ++i) {
        label_changes_ |= Min(PackedPair{labels.pairs[i].bits ^ next.pairs[i].bits}, BroadcastPair(1)).bits
                          << (tile * kPairsPerGroup + i);
      }
      labels = next;
    }

    const int outside_position = backward ? strip.length : -1;
    if (strip.start + outside_position < 0 || strip.start + outside_position >= strip.extent) return;
    const int cell =
        args.coarse_map.Read(strip.GetX(line_, outside_position) / 2, strip.GetY(line_, outside_position) / 2);
    const int weight = IsReliable(cell) ? args.level.border_weight : 0;
    const int label = UpsampleLabel(cell, args.level);
    message_ = MakeSlotGroup([&](int i) {
      const PackedPair own{backward ? labels.pairs[i].bits : first_labels.pairs[i].bits};
      return PackPair(ComputeBorderMessage(GetLow(own), label, weight),
                      ComputeBorderMessage(GetHigh(own), label, weight));
    });
  }

  // Advances by `count` positions. Each pair of a cell holds the cost in its low bytes, and is replaced with
  // update(cost, incoming message, the pair's high bytes).
  template <class Update>
  __device__ __forceinline__ void Advance(typename Strip::SharedMemory& memory, int count, const Update& update) {
    if (count == 0) return;
    const int direction = backward_ ? -1 : 1;
    const auto process_position = [&](const SlotGroup& cell, uint32_t penalties) {
      const SlotGroup cost = MakeSlotGroup([&](int i) { return GetLowBytes(cell.pairs[i].bits); });
      memory.cells[position_][lane_] = MakeSlotGroup(
          [&](int i) { return update(cost.pairs[i], message_.pairs[i], GetHighBytes(cell.pairs[i].bits)); });
      UpdateMessage(MakeSlotGroup([&](int i) { return Add(cost.pairs[i], message_.pairs[i]); }), penalties);
      position_ += direction;
    };
    SlotGroup cell = memory.cells[position_][lane_];
    uint32_t penalties = memory.penalties[line_][GetNextEdgeIndex()];
#pragma unroll 2
    for (; count > 1; --count) {
      // The next position's loads are issued first, which keeps their latency out of the dependency chain.
      const SlotGroup next_cell = memory.cells[position_ + direction][lane_];
      const uint32_t next_penalties = memory.penalties[line_][GetNextEdgeIndex() + direction];
      process_position(cell, penalties);
      cell = next_cell;
      penalties = next_penalties;
    }
    process_position(cell, penalties);
  }

 private:
  // The edges at both ends of a line hold unspecified penalties; the message across them is never used.
  __device__ __forceinline__ unsigned GetNextEdgeIndex() const { return position_ + 1 - backward_; }

  __device__ __forceinline__ static PackedPair ShuffleFromLane(PackedPair pair, int lane) {
    if constexpr (Strip::kGroupCount == 1) return pair;
    return {__shfl_sync(kFullWarpMask, pair.bits, lane)};
  }

  __device__ __forceinline__ void UpdateMessage(const SlotGroup& sum, uint32_t penalties) {
    const PackedPair first = sum.pairs[0];
    const PackedPair last = sum.pairs[kPairsPerGroup - 1];
    // Lane indices wrap around, so the last slot is adjacent to the first. In a level without bands, the boundary
    // penalties disable that adjacency.
    const PackedPair before =
        Add({__byte_perm(ShuffleFromLane(last, lane_ - Strip::kLineCount).bits, last.bits, 0x5432)},
            boundary_penalty_before_);
    const PackedPair after =
        Add({__byte_perm(first.bits, ShuffleFromLane(first, lane_ + Strip::kLineCount).bits, 0x5432)},
            boundary_penalty_after_);
    PackedPair minimum = ReduceMin(sum);
    minimum = Min(minimum, SwapHalves(minimum));
#pragma unroll
    for (int xor_mask = Strip::kLineCount; xor_mask < kWarpSize; xor_mask *= 2) {
      minimum = Min(minimum, ShuffleFromLane(minimum, lane_ ^ xor_mask));
    }

    const PackedPair step_up{__byte_perm(penalties, 0, backward_ ? 0x4141 : 0x4040)};
    const PackedPair step_down{__byte_perm(penalties, 0, backward_ ? 0x4040 : 0x4141)};
    const PackedPair jump{__byte_perm(penalties, 0, 0x4242)};
    // Subtracting `minimum` last lets the step terms be computed while its reduction is still in progress.
    const PackedPair jump_limit = Add(minimum, jump);
    message_ = MakeSlotGroup([&](int i) {
      const PackedPair previous_slots = i == 0 ? before : sum.pairs[max(i - 1, 0)];
      const PackedPair next_slots = i == kPairsPerGroup - 1 ? after : sum.pairs[min(i + 1, kPairsPerGroup - 1)];
      return Sub(Strip::kAlongRows
                     ? ComputeMessage(sum.pairs[i], previous_slots, next_slots, step_up, jump_limit)
                     : ComputeMessage(sum.pairs[i], previous_slots, next_slots, step_up, step_down, jump_limit),
                 minimum);
    });

    // At a tile border, a slot whose label changes receives the jump penalty.
    if (GetNextEdgeIndex() % kTileSide != 0) return;
    const uint32_t label_changes = label_changes_ >> (GetNextEdgeIndex() % kBlockSide / kTileSide * kPairsPerGroup);
    message_ = MakeSlotGroup(
        [&](int i) { return Max(message_.pairs[i], PackedPair{(label_changes >> i & kPackedOnes) * GetLow(jump)}); });
  }

  int lane_ = 0;
  int line_ = 0;
  int backward_ = 0;
  int position_ = 0;
  PackedPair boundary_penalty_before_{};
  PackedPair boundary_penalty_after_{};
  uint32_t label_changes_ = 0;  // Bit 4 * t + i of each half: that slot of pair i changes label from tile t - 1 to t.
  SlotGroup message_{};
};

// Sweeps one strip in both directions; all threads of the block must call it. load(memory) must fill in the costs and
// the penalties. Each pair of a cell then becomes finish(cost, one direction's message, the other's), capped at
// kMaxBelief.
template <class Strip, class Load, class Finish>
__device__ __forceinline__ typename Strip::SharedMemory& SweepStrip(const SolverArguments& args, const Strip& strip,
                                                                    const Load& load, const Finish& finish) {
  auto& memory = GetSharedMemory<typename Strip::SharedMemory>();
  if (threadIdx.x < kEdgeClassCount) {
    const SmoothnessTables& smoothness = args.level.smoothness;
    const uint32_t up = (Strip::kAlongRows ? smoothness.step_in_row : smoothness.step_nearer_below)[threadIdx.x];
    const uint32_t down = (Strip::kAlongRows ? smoothness.step_in_row : smoothness.step_nearer_above)[threadIdx.x];
    memory.penalties_by_edge_class[threadIdx.x] = up | down << 8 | smoothness.jump[threadIdx.x] << 16;
  }
  // Which two warps sweep depends on the block, which spreads the sweeps over a multiprocessor's warp schedulers. The
  // shuffle lets the compiler prove that the branches below are warp-uniform.
  const int warp = __shfl_sync(kFullWarpMask, threadIdx.x / kWarpSize, 0);
  const bool is_sweeping_warp =
      warp / 2 == static_cast<int>((blockIdx.x + blockIdx.y) & (blockDim.x / (2 * kWarpSize) - 1));
  const bool backward = warp % 2 == 1;
  Sweep<Strip> sweep;
  if (is_sweeping_warp) sweep.Initialize(args, strip, backward);
  __syncthreads();
  load(memory);
  __syncthreads();

  const int first_half_length = backward ? strip.length - strip.length / 2 : strip.length / 2;
  if (is_sweeping_warp) {
    sweep.Advance(memory, first_half_length, [](PackedPair cost, PackedPair own, PackedPair /*other*/) {
      return PackedPair{JoinBytes(cost, own)};
    });
  }
  __syncthreads();
  if (is_sweeping_warp) {
    sweep.Advance(memory, strip.length - first_half_length, [&](PackedPair cost, PackedPair own, PackedPair other) {
      return Min(finish(cost, own, other), BroadcastPair(kMaxBelief));
    });
  }
  __syncthreads();
  return memory;
}

}  // namespace stereobp::cuda
