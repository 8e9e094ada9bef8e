// The speckle filter: connected components by lock-free union-find, whose result does not depend on the order of
// unions.
//
// A block first labels the components within its tile, in shared memory. A local component is resolved there if it
// reaches the minimum area or does not touch the tile border. Each other one is identified by its first border cell,
// and is merged across tiles in a second forest that has one node per border cell. Two components that both reach the
// minimum area are never merged, which keeps that forest's trees small.
#include "engine/backends/cuda/kernel_support.cuh"

namespace stereobp::cuda {
namespace {

constexpr int kTileCells = kSpeckleTileSide * kSpeckleTileSide;
static_assert(kSpeckleTileSide == kWarpSize);

// A cell's component label is the border node of its local component, or one of these.
constexpr int kInvalidate = 254;
constexpr int kPreserve = 255;

// The sides of a tile border, in storage order. A border word holds the map's cell in bits 0 to 15, then the node and
// the flag below.
enum Side : int { kTopSide, kLeftSide, kBottomSide, kRightSide };
constexpr int kNodeBit = 16;
constexpr uint32_t kLargeComponentFlag = 1U << 24;

__device__ __forceinline__ bool AreConnected(int a, int b) {
  return IsReliable(a | b) && Distance(a, b) <= kComponentTolerance;
}

// parent(node) returns a reference to the node's parent index, which is at most `node` and only decreases. A stale
// parent is still in the same set, so non-atomic loads suffice.
template <class Parent>
__device__ __forceinline__ int FindRoot(const Parent& parent, int node) {
  for (int next = parent(node); next != node; next = parent(node)) node = next;
  return node;
}

template <class Parent>
__device__ __forceinline__ void UniteSets(const Parent& parent, int a, int b) {
  while (true) {
    const int root_a = FindRoot(parent, a);
    const int root_b = FindRoot(parent, b);
    if (root_a == root_b) return;
    a = min(root_a, root_b);
    const int max_root = max(root_a, root_b);
    b = atomicMin(&parent(max_root), a);
    // If another thread linked that root first, the parent that it chose must still be united with `a`.
    if (b == max_root) return;
  }
}

struct SpeckleTile {
  int parents[kTileCells];
  int areas[kTileCells];  // `areas` and `nodes` are valid only at a component's root.
  int nodes[kTileCells];
  uint16_t roots[kTileCells];
  uint16_t cells[kTileCells];
  uint32_t run_starts[kSpeckleTileSide];  // Per row: a bit for each cell that is not connected to its left neighbor.
};

__device__ __forceinline__ int GetBorderCellIndex(int border_index) {
  const int side = border_index / kSpeckleTileSide;
  const int along = border_index % kSpeckleTileSide;
  const int across = side == kTopSide || side == kLeftSide ? 0 : kSpeckleTileSide - 1;
  return side == kTopSide || side == kBottomSide ? across * kSpeckleTileSide + along
                                                 : along * kSpeckleTileSide + across;
}

// A block owns one tile. A warp processes one row at a time, with one lane per column.
__global__ void __launch_bounds__(kMaxBlockThreads)
    LabelTileComponents(DeviceView<uint16_t> map, int min_area, SpeckleBuffers buffers) {
  auto& tile = GetSharedMemory<SpeckleTile>();
  const auto parent = [&](int cell) -> int& { return tile.parents[cell]; };
  const int lane = threadIdx.x % kWarpSize;
  const int x = blockIdx.x * kSpeckleTileSide + lane;
  const auto for_each_cell = [&](const auto& visit) {
    for (int i = threadIdx.x; i < kTileCells; i += blockDim.x) visit(i, i / kSpeckleTileSide);
  };
  const auto find_run_start = [&](uint32_t starts) { return 31 - __clz(starts & ~(~1U << lane)); };

  for_each_cell([&](int i, int row) {
    const int y = blockIdx.y * kSpeckleTileSide + row;
    const int cell = x < map.width && y < map.height ? map.Read(x, y) : kUnreliable;
    const uint32_t starts =
        __ballot_sync(kFullWarpMask, !AreConnected(cell, __shfl_up_sync(kFullWarpMask, cell, 1))) | 1;
    tile.cells[i] = cell;
    tile.parents[i] = i - lane + find_run_start(starts);
    tile.areas[i] = 0;
    tile.nodes[i] = kInvalidate;
    if (lane == 0) tile.run_starts[row] = starts;
  });
  __syncthreads();
  for_each_cell([&](int i, int row) {
    if (row == 0) return;
    const uint32_t links = __ballot_sync(kFullWarpMask, AreConnected(tile.cells[i], tile.cells[i - kSpeckleTileSide]));
    // Two horizontal runs are united only at the first column where they are connected.
    const uint32_t redundant_links = links << 1 & ~(tile.run_starts[row] | tile.run_starts[row - 1]);
    if (((links & ~redundant_links) >> lane & 1) != 0) UniteSets(parent, i, i - kSpeckleTileSide);
  });
  __syncthreads();
  for_each_cell([&](int i, int row) {
    const int root = tile.roots[i] = FindRoot(parent, i);
    const uint32_t starts = tile.run_starts[row];
    const bool ends_run = lane == kWarpSize - 1 || (starts >> (lane + 1) & 1) != 0;
    if (ends_run) atomicAdd(&tile.areas[root], lane - find_run_start(starts) + 1);
  });
  __syncthreads();
  const int border_index = threadIdx.x;
  if (border_index < kTileBorderCells) {
    atomicMin(&tile.nodes[tile.roots[GetBorderCellIndex(border_index)]], border_index);
  }
  __syncthreads();

  if (border_index < kTileBorderCells) {
    const int tile_index = blockIdx.y * gridDim.x + blockIdx.x;
    const int root = tile.roots[GetBorderCellIndex(border_index)];
    const uint32_t large_flag = tile.areas[root] >= min_area ? kLargeComponentFlag : 0;
    buffers.borders.At(border_index, tile_index) =
        tile.cells[GetBorderCellIndex(border_index)] | tile.nodes[root] << kNodeBit | large_flag;
    buffers.parents.At(border_index, tile_index) = tile_index * kTileBorderCells + border_index;
    buffers.areas.At(border_index, tile_index) = tile.nodes[root] == border_index ? tile.areas[root] : 0;
  }
  for_each_cell([&](int i, int row) {
    const int y = blockIdx.y * kSpeckleTileSide + row;
    const int root = tile.roots[i];
    const bool is_preserved = !IsReliable(tile.cells[i]) || tile.areas[root] >= min_area;
    if (x < map.width && y < map.height) {
      buffers.component_labels.At(x, y) = is_preserved ? kPreserve : tile.nodes[root];
    }
  });
}

// Indexes a per-node buffer by tile_index * kTileBorderCells + border_index.
struct NodeAccessor {
  __device__ __forceinline__ int& operator()(unsigned node) const {
    return view.At(node % kTileBorderCells, node / kTileBorderCells);
  }

  DeviceView<int> view;
};

// A block owns one tile: one warp merges across its top side, and the other across its left side.
__global__ void __launch_bounds__(2 * kSpeckleTileSide) MergeTileComponents(SpeckleBuffers buffers) {
  const bool is_top = threadIdx.x / kSpeckleTileSide == kTopSide;
  if ((is_top ? blockIdx.y : blockIdx.x) == 0) return;
  const int tile_index = blockIdx.y * gridDim.x + blockIdx.x;
  const int other_tile_index = tile_index - (is_top ? gridDim.x : 1);
  const uint32_t own = buffers.borders.Read(threadIdx.x, tile_index);
  const uint32_t other =
      buffers.borders.Read(threadIdx.x + (kBottomSide - kTopSide) * kSpeckleTileSide, other_tile_index);
  if (!AreConnected(own & 0xffff, other & 0xffff) || (own & other & kLargeComponentFlag) != 0) return;
  UniteSets(NodeAccessor{buffers.parents}, tile_index * kTileBorderCells + (own >> kNodeBit & 0xff),
            other_tile_index * kTileBorderCells + (other >> kNodeBit & 0xff));
}

// A thread owns one node. It adds the node's area to its root's, and makes the root its parent.
__global__ void __launch_bounds__(kTileBorderCells) SumAreas(SpeckleBuffers buffers) {
  const NodeAccessor parent{buffers.parents};
  const NodeAccessor node_area{buffers.areas};
  const int node = blockIdx.x * kTileBorderCells + threadIdx.x;
  const int root = FindRoot(parent, node);
  if (root == node) return;
  parent(node) = root;
  atomicAdd(&node_area(root), node_area(node));
}

__global__ void __launch_bounds__(kMaxBlockThreads)
    MarkSpeckles(SpeckleBuffers buffers, int min_area, DeviceView<uint16_t> map) {
  ForEachPixel(map.width, map.height, [&](int x, int y) {
    const int component_label = buffers.component_labels.Read(x, y);
    if (component_label == kPreserve) return;
    const int tile_index = y / kSpeckleTileSide * CeilDiv(map.width, kSpeckleTileSide) + x / kSpeckleTileSide;
    if (component_label == kInvalidate ||
        NodeAccessor{buffers.areas}(buffers.parents.Read(component_label, tile_index)) < min_area) {
      map.At(x, y) |= kUnreliable;
    }
  });
}

}  // namespace

void LaunchSpeckles(const LaunchContext& context, const LevelPlan& level, const SpeckleBuffers& scratch,
                    DeviceView<uint16_t> map) {
  const dim3 tiles(CeilDiv(level.width, kSpeckleTileSide), CeilDiv(level.height, kSpeckleTileSide));
  LaunchKernel(context, tiles, context.config.speckle_threads, LabelTileComponents, map, level.speckle_area, scratch);
  LaunchKernel(context, tiles, 2 * kSpeckleTileSide, MergeTileComponents, scratch);
  LaunchKernel(context, tiles.x * tiles.y, kTileBorderCells, SumAreas, scratch);
  LaunchOverPixels(context, level.width, level.height, 1, MarkSpeckles, scratch, level.speckle_area, map);
}

}  // namespace stereobp::cuda
