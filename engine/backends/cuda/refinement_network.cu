// The stages of the refinement network other than its layers; see networks/refinement/architecture.h. A thread owns a
// node unless a kernel says otherwise.
#include "engine/backends/cuda/kernel_support.cuh"
#include "engine/networks/refinement/candidate_selection.h"

namespace stereobp::cuda {
namespace {

using refinement::kNodeSide;
using refinement::Moments;
using refinement::RowMoments;

__global__ void __launch_bounds__(kMaxBlockThreads, 1)
    SummarizeNodes(DeviceView<uint16_t> guide, DeviceView<uint16_t> map, DeviceView<uint32_t> decisions,
                   DeviceView<int2> block_sums, DeviceTensor features, DeviceView<int> means) {
  ForEachPixel(means.width, means.height, [&](int node_x, int node_y) {
    const auto read_pixel = [&](int index) {
      const int x = min(node_x * kNodeSide + index % kNodeSide, map.width - 1);
      const int y = min(node_y * kNodeSide + index / kNodeSide, map.height - 1);
      const uint32_t decision = decisions.Read(x, y);
      return refinement::NodeStatistics::MakeForPixel(map.Read(x, y), decision >> kBestBit & 0xff,
                                                      decision >> kMarginBit, guide.Read(x, y),
                                                      ReadClamped(guide, x + 1, y), ReadClamped(guide, x, y + 1));
    };
    refinement::NodeStatistics node = read_pixel(0);
#pragma unroll 1
    for (int i = 1; i < kNodeSide * kNodeSide; ++i) node.Merge(read_pixel(i));
    const int2 sums = block_sums.At(node_x, node_y);
    const std::array<int32_t, 2> quads = ComputeLocalFeatures(node, {sums.x, sums.y});
    features.At(0, node_x, node_y) = quads[0];
    features.At(1, node_x, node_y) = quads[1];
    means.At(node_x, node_y) = MakeNodeMeans(node);
  });
}

__global__ void __launch_bounds__(kMaxBlockThreads, 1)
    CompareNodes(DeviceView<int> means, int min_disparity, DeviceTensor features) {
  ForEachPixel(means.width, means.height, [&](int x, int y) {
    const std::array<int32_t, 2> quads = refinement::ComputeNeighborFeatures(
        [&](int dx, int dy) { return ReadClamped(means, x + dx, y + dy); }, x, min_disparity);
    features.At(2, x, y) = quads[0];
    features.At(3, x, y) = quads[1];
  });
}

// `moments` has the rows of each moment in turn, first for direction 0 and then for direction 1.
template <class Array>
__device__ __forceinline__ Array LoadMoments(DeviceView<float> moments, int direction, int x, int y) {
  constexpr int kCount = std::tuple_size_v<Array>;
  const DeviceView<float> view = moments.SelectView(direction);
  Array values{};
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = view.Read(x, i * (view.height / kCount) + y);
  return values;
}

template <class Array>
__device__ __forceinline__ void StoreMoments(const Array& values, DeviceView<float> moments, int direction, int x,
                                             int y) {
  constexpr int kCount = std::tuple_size_v<Array>;
  const DeviceView<float> view = moments.SelectView(direction);
#pragma unroll
  for (int i = 0; i < kCount; ++i) view.At(x, i * (view.height / kCount) + y) = values[i];
}

// Advances `carried` over one node, and returns the node's result. In direction 0, toward higher coordinates, that is
// its own moments plus those that arrive. In direction 1, it is only those that arrive.
template <int kDirection, class Array, class Pass>
__device__ __forceinline__ Array AdvanceFilter(Array& carried, const RowMoments& own, const Pass& pass) {
  if constexpr (kDirection == 0) return carried = refinement::AddMoments(pass(carried, -1.0F), own);
  const Array incoming = carried;
  carried = pass(refinement::AddMoments(incoming, own), 1.0F);
  return incoming;
}

// A warp owns a row. Its lanes load and store consecutive nodes, and all of them run the serial recursion.
template <int kDirection>
__device__ __forceinline__ void FilterRow(DeviceView<int> controls, DeviceView<int> means,
                                          DeviceView<float> row_moments) {
  const int y = blockIdx.x;
  const int lane = threadIdx.x;
  RowMoments carried = {};
  for (int first = 0; first < means.width; first += kWarpSize) {
    const int count = min(kWarpSize, means.width - first);
    const int x = Clamp(kDirection == 0 ? first + lane : means.width - 1 - first - lane, 0, means.width - 1);
    const int lane_controls = controls.Read(x, y);
    const int lane_means = means.Read(x, y);
    const int lane_affinity = std::bit_cast<int>(refinement::GetRowAffinity(lane_controls));
    RowMoments lane_result = {};
#pragma unroll 4
    for (int i = 0; i < count; ++i) {
      const auto affinity = std::bit_cast<float>(__shfl_sync(kFullWarpMask, lane_affinity, i));
      const int node_controls = __shfl_sync(kFullWarpMask, lane_controls, i);
      const RowMoments own = refinement::MakeSampleMoments(node_controls, __shfl_sync(kFullWarpMask, lane_means, i));
      const RowMoments result = AdvanceFilter<kDirection>(carried, own, [&](const RowMoments& moments, float offset) {
        return refinement::PassAlongRow(moments, affinity, offset);
      });
      if (i == lane) lane_result = result;
    }
    if (lane < count) StoreMoments(lane_result, row_moments, kDirection, x, y);
  }
}

__global__ void __launch_bounds__(kWarpSize, 1)
    FilterRows(DeviceView<int> controls, DeviceView<int> means, DeviceView<float> row_moments) {
  if (blockIdx.y == 0) return FilterRow<0>(controls, means, row_moments);
  FilterRow<1>(controls, means, row_moments);
}

// A thread owns a column.
template <int kDirection>
__device__ __forceinline__ void FilterColumn(DeviceView<int> controls, int height, DeviceView<float> row_moments,
                                             DeviceView<float> column_moments) {
  const int x = blockIdx.x * kWarpSize + threadIdx.x;
  if (x >= controls.width) return;
  Moments carried = {};
#pragma unroll 4
  for (int i = 0; i < height; ++i) {
    const int y = kDirection == 0 ? i : height - 1 - i;
    const float affinity = refinement::GetColumnAffinity(controls.Read(x, y));
    const RowMoments own = refinement::AddMoments(LoadMoments<RowMoments>(row_moments, 0, x, y),
                                                  LoadMoments<RowMoments>(row_moments, 1, x, y));
    const Moments result = AdvanceFilter<kDirection>(carried, own, [&](const Moments& moments, float offset) {
      return refinement::PassAlongColumn(moments, affinity, offset);
    });
    StoreMoments(result, column_moments, kDirection, x, y);
  }
}

__global__ void __launch_bounds__(kWarpSize, 1)
    FilterColumns(DeviceView<int> controls, int height, DeviceView<float> row_moments,
                  DeviceView<float> column_moments) {
  if (blockIdx.y == 0) return FilterColumn<0>(controls, height, row_moments, column_moments);
  FilterColumn<1>(controls, height, row_moments, column_moments);
}

__global__ void __launch_bounds__(kMaxBlockThreads, 1)
    FitPlanes(DeviceView<float> column_moments, DeviceView<int> controls, DeviceView<int> means, int max_value,
              DeviceView<int> planes, DeviceTensor features) {
  ForEachPixel(means.width, means.height, [&](int x, int y) {
    const Moments totals = refinement::AddMoments(LoadMoments<Moments>(column_moments, 1, x, y),
                                                  LoadMoments<Moments>(column_moments, 0, x, y));
    const refinement::PlaneFit fit = refinement::FitPlane(totals, controls.Read(x, y), means.Read(x, y), max_value);
    planes.At(x, y) = fit.plane;
    features.At(0, x, y) = fit.features[0];
    features.At(1, x, y) = fit.features[1];
  });
}

// A thread owns a pixel.
__global__ void __launch_bounds__(kMaxBlockThreads, 1)
    SelectCandidates(DeviceView<int> planes, DeviceView<int> means, DeviceView<int> controls,
                     DeviceView<uint16_t> guide, refinement::SelectionRule rule, DeviceView<uint16_t> map,
                     DeviceView<uint32_t> decisions) {
  ForEachPixel(map.width, map.height, [&](int x, int y) {
    refinement::Selection selection(map.At(x, y), guide.Read(x, y));
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int node_x = Clamp(refinement::GetFirstNode(x) + i % 2, 0, planes.width - 1);
      const int node_y = Clamp(refinement::GetFirstNode(y) + i / 2, 0, planes.height - 1);
      selection.ConsiderPlane(refinement::MakePlaneCandidate(planes.Read(node_x, node_y), means.Read(node_x, node_y),
                                                             controls.Read(node_x, node_y)),
                              refinement::GetDoubledOffset(x, i % 2), refinement::GetDoubledOffset(y, i / 2));
    }
    const uint32_t decision = decisions.At(x, y);
    const refinement::Selection::Result result =
        selection.Finish(refinement::MakeSolverControls(controls.Read(x / kNodeSide, planes.height + y / kNodeSide)),
                         decision >> kMarginBit, rule);
    map.At(x, y) = result.cell;
    decisions.At(x, y) = ReplaceMargin(decision, result.margin);
  });
}

void LaunchLayers(const LaunchContext& context, const RefinementBuffers& buffers, int first_tensor, int last_tensor) {
  for (int tensor = first_tensor; tensor <= last_tensor; ++tensor) {
    const refinement::TensorSpec& spec = refinement::kTensors[tensor];
    Convolution convolution{.words = buffers.network_words,
                            .layer = refinement::GetRefinementNetwork().layers[refinement::GetLayerIndex(tensor)],
                            .padding = spec.kernel_size / 2,
                            .output = buffers.tensors[tensor]};
    for (int i = 0; i < refinement::kMaxSourceCount && spec.sources[i] != refinement::kNoTensor; ++i) {
      convolution.sources[i] = {buffers.tensors[spec.sources[i]],
                                refinement::kTensors[spec.sources[i]].scale - spec.scale};
    }
    LaunchConvolution(context, convolution);
  }
}

}  // namespace

void LaunchRefinementStage(const LaunchContext& context, const FramePlan& plan, Stage stage, DeviceView<uint16_t> guide,
                           DeviceView<int2> block_sums, const RefinementBuffers& buffers, DeviceView<uint16_t> map,
                           DeviceView<uint32_t> decisions) {
  const DeviceView<int> means = buffers.means;
  LaunchContext node_context = context;
  node_context.config.rows_per_thread = 1;  // There are too few nodes to fill the GPU otherwise.
  const auto launch_over_nodes = [&](auto kernel, const auto&... arguments) {
    LaunchOverPixels(node_context, means.width, means.height, 1, kernel, arguments...);
  };
  if (stage == Stage::kNodeFeatures) {
    const DeviceTensor& features = buffers.tensors[refinement::kNodeFeatures];
    launch_over_nodes(SummarizeNodes, guide, map, decisions, block_sums, features, means);
    launch_over_nodes(CompareNodes, means, plan.levels[0].min_disparity, features);
  } else if (stage == Stage::kUNet) {
    LaunchLayers(context, buffers, refinement::kEncoded0, refinement::kFilterControls);
  } else if (stage == Stage::kPlaneFilter) {
    const DeviceView<int> controls = buffers.tensors[refinement::kFilterControls].quads;
    LaunchKernel(context, dim3(means.height, 2), kWarpSize, FilterRows, controls, means, buffers.row_moments);
    LaunchKernel(context, dim3(CeilDiv(means.width, kWarpSize), 2), kWarpSize, FilterColumns, controls, means.height,
                 buffers.row_moments, buffers.column_moments);
    launch_over_nodes(FitPlanes, buffers.column_moments, controls, means, refinement::GetMaxValue(plan.levels[0]),
                      buffers.planes, buffers.tensors[refinement::kPlaneFeatures]);
  } else if (stage == Stage::kScoring) {
    LaunchLayers(context, buffers, refinement::kScoreHidden, refinement::kScoreControls);
  } else {
    LaunchOverPixels(context, map.width, map.height, 1, SelectCandidates, buffers.planes, means,
                     buffers.tensors[refinement::kScoreControls].quads, guide, refinement::MakeSelectionRule(plan), map,
                     decisions);
  }
}

}  // namespace stereobp::cuda
