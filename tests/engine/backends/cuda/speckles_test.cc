// Tests the speckle filter's kernels on components that span many tiles.
#include <random>

#include "tests/engine/backends/cuda/map_kernel_fixture.h"
#include "tests/support/reference/reference.h"

namespace stereobp::cuda {
namespace {

class CudaSpecklesTest : public CudaMapKernelTest {
 protected:
  void ExpectEqualToReference(reference::IntImage map, int area) {
    const int tile_count = CeilDiv(map.width, kSpeckleTileSide) * CeilDiv(map.height, kSpeckleTileSide);
    const SpeckleBuffers scratch{
        AllocatePackedView<uint8_t>(map.width, map.height), AllocatePackedView<uint32_t>(kTileBorderCells, tile_count),
        AllocatePackedView<int>(kTileBorderCells, tile_count), AllocatePackedView<int>(kTileBorderCells, tile_count)};
    const LevelPlan level{.width = map.width, .height = map.height, .smoothness = {}, .speckle_area = area};
    const std::vector<int> actual = RunKernel(map, [&](const LaunchContext& context, DeviceView<uint16_t> view) {
      LaunchSpeckles(context, level, scratch, view);
    });
    reference::MarkSpeckles(map, area);
    EXPECT_TRUE(actual == map.values) << "area " << area;
  }
};

TEST_F(CudaSpecklesTest, CountsAreaOfSerpentineComponentExactly) {
  reference::IntImage map(101, 71);
  int area = 0;
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      const bool is_on_path = x % 2 == 0 || y == (x % 4 == 1 ? 0 : map.height - 1);
      map(x, y) = is_on_path ? 100 : kUnreliable | 100;
      area += is_on_path ? 1 : 0;
    }
  }
  ExpectEqualToReference(map, area);
  ExpectEqualToReference(map, area + 1);
}

// The density of reliable cells is near the percolation threshold, so components have every size and shape.
TEST_F(CudaSpecklesTest, EqualsReferenceOnRandomMaps) {
  std::mt19937 random(1);
  for (const int area : {2, 9, 60, 500, 3000}) {
    reference::IntImage map(131, 97);
    for (int& cell : map.values) cell = random() % 24 | (random() % 100 < 35 ? kUnreliable : 0);
    ExpectEqualToReference(map, area);
  }
}

}  // namespace
}  // namespace stereobp::cuda
