#include <stereobp/synthetic.h>

#include <algorithm>
#include <print>

int main() {
  const stereobp::SyntheticScene scene = stereobp::RenderSyntheticScene({});
  std::vector<float> disparity(scene.disparity.size());
  const auto matcher =
      stereobp::FindCudaDevices().names.empty() ? stereobp::MakeCpuMatcher() : stereobp::MakeCudaMatcher(0);
  matcher->Match(scene.Pair(), stereobp::PresetParams("balanced"),
                 {.disparity = {.data = disparity.data(),
                                .width = scene.width,
                                .height = scene.height,
                                .format = stereobp::PixelFormat::kFloat32}});
  std::println("{} pixels are near", std::ranges::count_if(disparity, [](float value) { return value > 32; }));
}
