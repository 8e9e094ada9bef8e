// Shared by the CUDA tests, which are built against the emulator and, if there is a CUDA toolkit, for a real device.
#pragma once

#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/backends/cuda/cuda_backend.h"
#include "engine/matcher/backend_matcher.h"
#include "engine/matcher/cuda_matcher.h"
#include "stereobp/synthetic.h"
#ifdef STEREOBP_CUDA_EMULATION
#include "cuda_emulation/control.h"
#endif

namespace stereobp::cuda {

class CudaTest : public testing::Test {
 protected:
  void SetUp() override {
#ifdef STEREOBP_CUDA_EMULATION
    cuda_emulation::ResetEmulator();
#endif
    const CudaDevices devices = FindCudaDevices();
    if (devices.names.empty()) GTEST_SKIP() << "there is no GPU to test: " << devices.why_none;
  }
};

// Like MakeCudaMatcher, but without the self-check, whose kernel launches would disturb the emulator's counters.
inline BackendMatcher MakeUncheckedMatcher(int device = 0) {
  return BackendMatcher(std::make_unique<CudaBackend>(device, MakeCudaHostBackend()));
}

// A synthetic pair and the parameters with which to match it.
struct TestFrame {
  TestFrame(int width, int height, int disparity_count, uint32_t seed = 1)
      : scene(RenderSyntheticScene(
            {.width = width, .height = height, .range = {0, disparity_count}, .seed = seed, .noise_stddev = 2})) {
    params.num_disparities = disparity_count;
    params.speckle_area_px = 20;
  }

  std::vector<int16_t> MatchOn(Matcher& matcher) const {
    std::vector<int16_t> disparity(scene.left.size());
    matcher.Match(scene.Pair(), params, {{disparity.data(), scene.width, scene.height, 0, PixelFormat::kFixed16}});
    return disparity;
  }
  [[nodiscard]] std::vector<int16_t> MatchOnCpu() const { return MatchOn(*MakeCpuMatcher(1)); }

  SyntheticScene scene;
  Params params;
};

}  // namespace stereobp::cuda
