// Selects each pixel's label from a cost volume and its messages, and evaluates the energy of the result.
// volume/kernels.h describes the memory layout.
#include "engine/backends/cuda/volume/label_lanes.cuh"

namespace stereobp::cuda {
namespace {

// Each pixel has one set of lanes; see LabelLanes.
template <class Lanes>
__global__ void __launch_bounds__(kMaxVolumeThreads)
    SelectLabels(const __grid_constant__ VolumeLevel volume, bool subpixel, int min_margin,
                 DeviceView<uint32_t> decisions) {
  constexpr uint32_t kNoValue = 0xffff;
  const Lanes lanes(volume.plan);
  const int x = min(lanes.GetItemIndex(), volume.width - 1);
  const int y = blockIdx.y;
  const auto load_incoming = [&](int direction) { return lanes.LoadIncomingMessage(volume, x, y, direction); };
  const auto messages = Lanes::AddValues(Lanes::AddValues(load_incoming(kLeft), load_incoming(kRight)),
                                         Lanes::AddValues(load_incoming(kUp), load_incoming(kDown)));
  const auto beliefs = Lanes::AddValues(lanes.MaskPadding(lanes.Load(volume.costs, x, y)), messages);

  const int best = lanes.ReduceMin(beliefs).bits & 0xffff;
  uint32_t first_best_label = kNoValue;
#pragma unroll
  for (int i = Lanes::kLabelsPerLane - 1; i >= 0; --i) {
    first_best_label = beliefs[i] == best ? lanes.GetFirstLabel() + i : first_best_label;
  }
  const int label = lanes.ReduceMinAcrossLanes({first_best_label}).bits;

  uint32_t before = kNoValue;
  uint32_t after = kNoValue;
  uint32_t second_best = kNoValue;
#pragma unroll
  for (int i = 0; i < Lanes::kLabelsPerLane; ++i) {
    const int offset = lanes.GetFirstLabel() + i - label;
    if (offset == -1) before = beliefs[i];
    if (offset == 1) after = beliefs[i];
    if (offset < -1 || offset > 1) second_best = min(static_cast<int>(second_best), beliefs[i]);
  }
  const PackedPair adjacent{lanes.ReduceMinAcrossLanes({PackPair(before, after).bits}).bits};
  const BeliefMinimum belief_minimum{label, best, GetLow(adjacent), GetHigh(adjacent),
                                     static_cast<int>(lanes.ReduceMinAcrossLanes({second_best}).bits)};
  if (lanes.GetFirstLabel() != 0 || lanes.GetItemIndex() >= volume.width) return;
  const PixelResult result = ComputePixelResult(belief_minimum, volume.plan, subpixel, min_margin);
  decisions.At(x, y) = result.cell | result.best << kBestBit | static_cast<uint32_t>(result.margin) << kMarginBit;
}

// A thread sums the energy of its pixels. `costs` is volume.costs with one label per element.
__global__ void __launch_bounds__(kMaxBlockThreads)
    SumEnergy(const __grid_constant__ VolumeLevel volume, DeviceView<uint16_t> costs, DeviceView<uint32_t> decisions,
              DeviceView<unsigned long long> energy) {
  const auto get_label = [&](int x, int y) -> int { return (decisions.Read(x, y) & kValueMask) >> kFractionBits; };
  const auto get_gray = [&](int x, int y) -> int { return volume.guide.height == 0 ? 0 : volume.guide.Read(x, y); };
  unsigned sum = 0;
  ForEachPixel(volume.width, volume.height, [&](int x, int y) {
    sum += costs.Read(x * GetLabelGroupCount(volume.plan) * kSlotsPerGroup + get_label(x, y), y) +
           ComputeSmoothnessEnergy(volume.plan, x, y, get_label, get_gray);
  });
  for (int xor_mask = 1; xor_mask < kWarpSize; xor_mask *= 2) sum += __shfl_xor_sync(kFullWarpMask, sum, xor_mask);
  if (threadIdx.x % kWarpSize == 0) atomicAdd(&energy.At(0, 0), sum);
}

}  // namespace

void LaunchSelectLabels(const LaunchContext& context, const VolumeLevel& volume, bool subpixel, int min_margin,
                        DeviceView<uint32_t> decisions) {
  LaunchOverLabels(context, volume.plan, volume.width, volume.height, SelectLabels<NarrowLabelLanes>,
                   SelectLabels<WideLabelLanes>, volume, subpixel, min_margin, decisions);
}

void LaunchEnergy(const LaunchContext& context, const VolumeLevel& volume, DeviceView<uint32_t> decisions,
                  DeviceView<unsigned long long> energy) {
  ThrowIfError(cudaMemsetAsync(energy.data, 0, sizeof *energy.data, context.stream), "clear an accumulator");
  LaunchOverPixels(context, volume.width, volume.height, 1, SumEnergy, volume, volume.costs.ReinterpretAs<uint16_t>(),
                   decisions, energy);
}

}  // namespace stereobp::cuda
