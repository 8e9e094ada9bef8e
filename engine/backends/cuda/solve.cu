// The banded solver: two kernels that each assign one strip (see sweep.cuh) to a thread block.
//
// SweepRows computes the matching costs and sweeps the rows. SweepColumns sweeps the columns and selects the labels.
// The intermediate volume holds one byte per slot, and its element (x, y * group count + group) is one slot group of
// pixel (x, y). It is written once and read once.
#include "engine/backends/cuda/sweep.cuh"
#include "engine/plan/prior.h"

namespace stereobp::cuda {
namespace {

// Blocks per multiprocessor. Shared memory limits it to about this count, so a lower register limit would only cause
// spills.
constexpr int kResidentBlocks = 4;

__device__ __forceinline__ int GetRightColumn(const SolverArguments& args, int x, int label) {
  return Clamp(x - args.level.min_disparity - label, 0, args.level.width - 1);
}

// If the level uses the learned cost, returns only the gradient term.
__device__ __forceinline__ SlotGroup ComputeMatchingCosts(const SolverArguments& args, uint32_t left, int x, int y,
                                                          const SlotGroup& labels) {
  const auto read_right_feature = [&](int label) { return args.right.Read(GetRightColumn(args, x, label), y); };
  const uint32_t census_mask = args.level.uses_learned_cost ? 0 : 0xffff;
  const auto get_hamming_distance = [&](uint32_t right) { return __popc((left ^ right) & census_mask); };
  const PackedPair left_gradient = BroadcastPair(left >> kGradientBit & 0xff);
  return MakeSlotGroup([&](int i) {
    const uint32_t low = read_right_feature(GetLow(labels.pairs[i]));
    const uint32_t high = read_right_feature(GetHigh(labels.pairs[i]));
    return ComputeCensusCost(PackPair(get_hamming_distance(low), get_hamming_distance(high)),
                             ComputeGradientCost(left_gradient, PackedPair{__byte_perm(low, high, 0x7632)},
                                                 BroadcastPair(args.level.gradient_cap)));
  });
}

__device__ __forceinline__ SlotGroup MaskPaddingSlots(const SlotGroup& costs, int group, int slot_count) {
  const auto get_padding_cost = [&](int slot) { return group * kSlotsPerGroup + slot < slot_count ? 0 : kMaxBelief; };
  return MakeSlotGroup([&](int i) {
    return PackedPair{costs.pairs[i].bits | PackPair(get_padding_cost(i), get_padding_cost(i + kPairsPerGroup)).bits};
  });
}

// Padding slots keep the cost kMaxBelief, here and in AddPriorCosts.
__device__ __forceinline__ SlotGroup AddDescriptorCosts(const SolverArguments& args, const SlotGroup& costs, int x,
                                                        int y, const SlotGroup& labels) {
  const uint2 left = args.descriptors.SelectView(0).Read(x, y);
  const auto get_hamming_distance = [&](int label) {
    const uint2 right = args.descriptors.SelectView(1).Read(GetRightColumn(args, x, label), y);
    return __popc(left.x ^ right.x) + __popc(left.y ^ right.y);
  };
  return MakeSlotGroup([&](int i) {
    const PackedPair bits =
        PackPair(get_hamming_distance(GetLow(labels.pairs[i])), get_hamming_distance(GetHigh(labels.pairs[i])));
    return Min(ComputeDescriptorCost(bits, costs.pairs[i], BroadcastPair(kMaxDescriptorCost)),
               BroadcastPair(kMaxBelief));
  });
}

__device__ __forceinline__ SlotGroup AddPriorCosts(const SolverArguments& args, const SlotGroup& costs, int x, int y,
                                                   const SlotGroup& labels) {
  const PriorPlan& prior = args.level.prior;
  const int center = ComputePriorCenter(args.prior.disparity.Read(x << prior.shift, y << prior.shift), args.level);
  const int weight = args.prior.weight.Read(x << prior.shift, y << prior.shift);
  return MakeSlotGroup([&](int i) {
    const PackedPair prior_costs = PackPair(ComputePriorCost(GetLow(labels.pairs[i]), center, weight, prior),
                                            ComputePriorCost(GetHigh(labels.pairs[i]), center, weight, prior));
    return Max(costs.pairs[i], Min(Add(costs.pairs[i], prior_costs), BroadcastPair(prior.cap)));
  });
}

template <int kGroupCount>
__global__ void __launch_bounds__(kMaxSolverThreads, kResidentBlocks)
    SweepRows(const __grid_constant__ SolverArguments args) {
  using RowStrip = Strip<kGroupCount, true>;
  const RowStrip strip(args.level);
  // Before and after the sweeps, a warp's lanes process consecutive pixels of a row.
  const int position = threadIdx.x % kBlockSide;
  const int x = strip.start + position;
  const auto for_each_cell = [&](const auto& visit) {
    if (position >= strip.length) return;
#pragma unroll 2
    for (unsigned lane = threadIdx.x / kBlockSide; lane < kWarpSize; lane += blockDim.x / kBlockSide) {
      visit(lane, lane % RowStrip::kLineCount, lane / RowStrip::kLineCount);
    }
  };

  const auto load = [&](typename RowStrip::SharedMemory& memory) {
    for_each_cell([&](int lane, int line, int group) {
      const int y = strip.GetLineCoordinate(line);
      const uint32_t left = args.left.Read(x, y);
      SlotGroup costs = ComputeMatchingCosts(args, left, x, y, strip.LoadLabels(args, line, position, group));
      if (args.level.slot_count < kGroupCount * kSlotsPerGroup) {
        costs = MaskPaddingSlots(costs, group, args.level.slot_count);
      }
      memory.cells[position][lane] = costs;
      if (group == 0) {
        memory.penalties[line][position + 1] =
            memory.penalties_by_edge_class[(left >> kRightEdgeBit) % kEdgeClassCount];
      }
    });
    if (!args.level.uses_learned_cost && args.level.prior.near_truncation == 0) return;
    for_each_cell([&](int lane, int line, int group) {
      SlotGroup& costs = memory.cells[position][lane];
      const SlotGroup labels = strip.LoadLabels(args, line, position, group);
      if (args.level.uses_learned_cost) {
        costs = AddDescriptorCosts(args, costs, x, strip.GetLineCoordinate(line), labels);
      }
      if (args.level.prior.near_truncation > 0) {
        costs = AddPriorCosts(args, costs, x, strip.GetLineCoordinate(line), labels);
      }
    });
  };
  const auto& memory = SweepStrip(args, strip, load, [](PackedPair cost, PackedPair a, PackedPair b) {
    return AddRowMessages(cost, a, b, PackedPair{});
  });

  for_each_cell([&](int lane, int line, int group) {
    if (line >= strip.line_count) return;
    const SlotGroup cell = memory.cells[position][lane];
    args.volume.At(x, strip.GetLineCoordinate(line) * kGroupCount + group) = {JoinBytes(cell.pairs[0], cell.pairs[1]),
                                                                              JoinBytes(cell.pairs[2], cell.pairs[3])};
  });
}

// Returns a pixel's decision word. `beliefs` points at its first slot group, and the others follow at intervals of
// kStride. The beliefs are overwritten.
template <int kGroupCount, int kStride>
__device__ __forceinline__ uint32_t SelectLabel(const SolverArguments& args, SlotGroup* beliefs, int x, int y) {
  constexpr int kSlotCount = kGroupCount * kSlotsPerGroup;
  const LevelPlan& level = args.level;
  const auto find_min_key = [&](const auto& get_key) {
    PackedPair minimum = BroadcastPair(kMaxPackedValue);
#pragma unroll
    for (int group = 0; group < kGroupCount; ++group) {
      const SlotGroup values = beliefs[group * kStride];
      const SlotGroup slots = GetSlotIndices(group);
      minimum = Min(minimum, ReduceMin(MakeSlotGroup([&](int i) { return get_key(values.pairs[i], slots.pairs[i]); })));
    }
    return static_cast<unsigned>(min(GetLow(minimum), GetHigh(minimum)));
  };
  // Returns a slot's belief, and excludes the slot from the search for the second-best belief.
  const auto extract_belief = [&](unsigned slot) -> int {
    uint32_t& bits = beliefs[slot / kSlotsPerGroup * kStride].pairs[slot % kPairsPerGroup].bits;
    const int shift = slot % kSlotsPerGroup / kPairsPerGroup * 16;
    const int belief = bits >> shift & kMaxBelief;
    bits |= kMaxBelief << shift;
    return belief;
  };

  // Ties resolve to the lowest slot.
  const auto make_slot_key = [](PackedPair belief, PackedPair slot) {
    return PackedPair{belief.bits * kSlotCount + slot.bits};
  };
  const unsigned best_slot = find_min_key(make_slot_key) % kSlotCount;
  const int label =
      level.IsBanded() ? args.labels.Read(x / kTileSide * kSlotCount + best_slot, y / kTileSide) : best_slot;
  const int best = extract_belief(best_slot);
  const int before = level.IsBanded() || best_slot > 0 ? extract_belief((best_slot - 1) % kSlotCount) : 0;
  const int after = level.IsBanded() || best_slot < kSlotCount - 1 ? extract_belief((best_slot + 1) % kSlotCount) : 0;
  const uint32_t margin = find_min_key([](PackedPair belief, PackedPair /*slot*/) { return belief; }) - best;

  int cell = label * kDisparityScale;
  if (level.subpixel && label > 0 && label < level.label_count - 1 && before != after) {
    cell += ComputeSubpixelOffset(best, before, after, level.subpixel_weight);
  }
  if (static_cast<int>(margin) < level.min_margin) cell |= kUnreliable;
  return cell | best << kBestBit | margin << kMarginBit;
}

template <int kGroupCount>
__global__ void __launch_bounds__(kMaxSolverThreads, kResidentBlocks)
    SweepColumns(const __grid_constant__ SolverArguments args) {
  using ColumnStrip = Strip<kGroupCount, false>;
  const ColumnStrip strip(args.level);
  // A thread processes the same column in every phase.
  const int line = threadIdx.x % ColumnStrip::kLineCount;
  const int x = strip.GetLineCoordinate(line);
  const int first_pixel = threadIdx.x / ColumnStrip::kLineCount;
  const int pixel_step = blockDim.x / ColumnStrip::kLineCount;

  const auto load = [&](typename ColumnStrip::SharedMemory& memory) {
    const int lane = threadIdx.x % kWarpSize;
#pragma unroll 4
    for (int position = threadIdx.x / kWarpSize; position < strip.length; position += blockDim.x / kWarpSize) {
      const uint2 bytes = args.volume.Read(x, (strip.start + position) * kGroupCount + lane / ColumnStrip::kLineCount);
      memory.cells[position][lane] = {
          {GetLowBytes(bytes.x), GetHighBytes(bytes.x), GetLowBytes(bytes.y), GetHighBytes(bytes.y)}};
    }
#pragma unroll 2
    for (int position = first_pixel; position < strip.length; position += pixel_step) {
      memory.penalties[line][position + 1] =
          memory.penalties_by_edge_class[args.left.Read(x, strip.start + position) >> kLowerEdgeBit];
    }
  };
  auto& memory =
      SweepStrip(args, strip, load, [](PackedPair cost, PackedPair a, PackedPair b) { return Add(cost, Add(a, b)); });

  if (line >= strip.line_count) return;
#pragma unroll 1
  for (int position = first_pixel; position < strip.length; position += pixel_step) {
    const int y = strip.start + position;
    args.decisions.At(x, y) =
        SelectLabel<kGroupCount, ColumnStrip::kLineCount>(args, &memory.cells[position][line], x, y);
  }
}

// Recurses to the instantiation whose group count matches the level.
template <int kGroupCount>
void LaunchSweeps(const LaunchContext& context, const SolverArguments& args) {
  if constexpr (kGroupCount * kSlotsPerGroup < kMaxSlots) {
    if (kGroupCount < GetSlotGroupCount(args.level)) return LaunchSweeps<2 * kGroupCount>(context, args);
  }
  LaunchKernel(context, Strip<kGroupCount, true>::GetLaunchGrid(args.level), context.config.solver_threads,
               SweepRows<kGroupCount>, args);
  LaunchKernel(context, Strip<kGroupCount, false>::GetLaunchGrid(args.level), context.config.solver_threads,
               SweepColumns<kGroupCount>, args);
}

}  // namespace

void LaunchSolve(const LaunchContext& context, const LevelPlan& level, const SolverBuffers& buffers) {
  LaunchSweeps<1>(context, {level, buffers.features.SelectView(0), buffers.features.SelectView(1), buffers.bands,
                            buffers.bands.ReinterpretAs<uint4>(), buffers.coarse_map, buffers.volume, buffers.decisions,
                            buffers.prior, buffers.descriptors});
}

}  // namespace stereobp::cuda
