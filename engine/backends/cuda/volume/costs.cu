// Computes a cost volume and its pyramid. volume/kernels.h describes the memory layout.
#include <stdexcept>

#include "engine/backends/cuda/volume/label_lanes.cuh"
#include "engine/plan/prior.h"

namespace stereobp::cuda {
namespace {

// A thread owns one group of labels of one pixel. `views` is stacked, and holds gray values or, for the census cost,
// the feature words of LaunchFineFeatures.
template <DataCost kKind, class T>
__global__ void __launch_bounds__(kMaxBlockThreads)
    ComputeDataCosts(const __grid_constant__ VolumePlan plan, const __grid_constant__ LevelPlan level,
                     DeviceView<T> views, DevicePrior prior, DeviceView<uint4> costs) {
  constexpr int kValueBit = kKind == DataCost::kCensusGradient ? kGradientBit : 0;
  const int group_count = GetLabelGroupCount(plan);
  ForEachPixel(costs.width, costs.height, [&](unsigned column, int y) {
    const int x = column / group_count;
    const int first_label = column % group_count * kSlotsPerGroup;
    const uint32_t left = views.SelectView(0).Read(x, y);
    int cost[kSlotsPerGroup];
#pragma unroll
    for (int i = 0; i < kSlotsPerGroup; ++i) {
      const uint32_t right =
          views.SelectView(1).Read(Clamp(x - plan.min_disparity - first_label - i, 0, plan.width - 1), y);
      cost[i] = ComputeVolumeCost<kKind, int>(left >> kValueBit, right >> kValueBit, __popc((left ^ right) & 0xffff),
                                              plan.cost, IntBroadcast{});
    }
    if (level.prior.near_truncation > 0) {
      const int center = ComputePriorCenter(prior.disparity.Read(x, y), level);
      const int weight = prior.weight.Read(x, y);
#pragma unroll
      for (int i = 0; i < kSlotsPerGroup; ++i) {
        cost[i] = plan.AddPriorCost(cost[i], ComputePriorCost(first_label + i, center, weight, level.prior));
      }
    }
    const auto pack_pair = [&](int i) { return PackPair(cost[2 * i], cost[2 * i + 1]).bits; };
    costs.At(column, y) = {pack_pair(0), pack_pair(1), pack_pair(2), pack_pair(3)};
  });
}

// Each pixel of the coarser level has one set of lanes; see LabelLanes.
template <class Lanes>
__global__ void __launch_bounds__(kMaxVolumeThreads)
    SumCosts(const __grid_constant__ VolumeLevel fine, DeviceView<uint4> coarse_costs) {
  const Lanes lanes(fine.plan);
  const int x = lanes.GetItemIndex();
  const int y = blockIdx.y;
  const auto load_child = [&](int dx, int dy) -> typename Lanes::Values {
    if (2 * x + dx >= fine.width || 2 * y + dy >= fine.height) return {};
    return lanes.Load(fine.costs, 2 * x + dx, 2 * y + dy);
  };
  const auto sum = lanes.MaskPadding(Lanes::AddValues(Lanes::AddValues(load_child(0, 0), load_child(1, 0)),
                                                      Lanes::AddValues(load_child(0, 1), load_child(1, 1))),
                                     0xffff);
  const FullRangePair minimum = lanes.ReduceMin(sum);
  if (2 * x >= fine.width) return;
  lanes.Store(coarse_costs, x, y, Lanes::MakeValues([&](int i) {
                return Min(Sub(sum.pairs[i], minimum), BroadcastFullRange(kMaxVolumeCost));
              }));
}

}  // namespace

void LaunchVolumeCosts(const LaunchContext& context, const FramePlan& plan, DeviceView<uint16_t> gray_views,
                       DeviceView<uint32_t> features, const DevicePrior& prior, DeviceView<uint4> costs) {
  const auto launch = [&](auto kernel, auto views) {
    LaunchOverPixels(context, costs.width, costs.height, 1, kernel, plan.volume, plan.levels[0], views, prior, costs);
  };
  using enum DataCost;
  switch (plan.volume.cost.kind) {
    case kCensusGradient:
      LaunchFineFeatures(context, gray_views, features);
      return launch(ComputeDataCosts<kCensusGradient, uint32_t>, features);
    case kAbsoluteDifference:
      return launch(ComputeDataCosts<kAbsoluteDifference, uint16_t>, gray_views);
    case kSquaredDifference:
      return launch(ComputeDataCosts<kSquaredDifference, uint16_t>, gray_views);
    case kPotential:
      return launch(ComputeDataCosts<kPotential, uint16_t>, gray_views);
    case kLearned:
      throw std::logic_error("plan.volume.cost.kind is kLearned, which only the banded solver supports");
  }
}

void LaunchSumCosts(const LaunchContext& context, const VolumeLevel& fine, DeviceView<uint4> coarse_costs) {
  LaunchOverLabels(context, fine.plan, CeilDiv(fine.width, 2), coarse_costs.height, SumCosts<NarrowLabelLanes>,
                   SumCosts<WideLabelLanes>, fine, coarse_costs);
}

}  // namespace stereobp::cuda
