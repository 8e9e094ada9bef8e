// Tests the hole-filling kernel.
#include <random>

#include "tests/engine/backends/cuda/map_kernel_fixture.h"
#include "tests/support/reference/reference.h"

namespace stereobp::cuda {
namespace {

TEST_F(CudaMapKernelTest, FillsHolesOfAnyWidth) {
  std::mt19937 random(1);
  reference::IntImage map(kMaxImageSide - 3, 14);
  for (int& cell : map.values) cell = kUnreliable | random() % 16000;
  for (int y = 1; y < map.height; ++y) {
    for (int i = 0; i < 1 << (y - 1); ++i) map(random() % map.width, y) &= kValueMask;
  }
  const std::vector<int> actual = RunKernel(map, LaunchFill);
  reference::FillHoles(map);
  EXPECT_TRUE(actual == map.values);
}

}  // namespace
}  // namespace stereobp::cuda
