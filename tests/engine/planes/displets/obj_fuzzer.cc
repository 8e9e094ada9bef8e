// A libFuzzer target: parses arbitrary bytes as an OBJ mesh, and rasterizes the hull if the mesh is valid.
#include <cmath>
#include <format>
#include <stdexcept>

#include "engine/planes/displets/displet_kernels.h"
#include "stereobp/errors.h"

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stereobp::Shape shape;
  try {
    shape = stereobp::ShapeFromObj({reinterpret_cast<const char*>(data), size}, "fuzzed");
  } catch (const stereobp::InvalidArgument&) {
    return 0;
  }
  for (const float size_m : shape.size_m) {
    if (!(size_m > 0.05F && size_m < 50))
      throw std::logic_error(std::format("size_m is {}, but must be from 0.05 to 50", size_m));
  }
  const stereobp::displets::ShapeTransform transform{{0, 1.5, 20}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, shape.size_m};
  std::array<float, 32 * 16> disparities{};
  const auto& kernels = stereobp::displets::GetDispletKernels(stereobp::SelectSimdTarget());
  kernels.rasterize_hull(shape, transform, {50, 50, 16, 8, 25}, {.column_count = 32, .row_count = 16}, disparities);
  for (const float disparity : disparities) {
    if (!std::isfinite(disparity))
      throw std::logic_error(std::format("disparity is {}, but must be finite", disparity));
  }
  return 0;
}
