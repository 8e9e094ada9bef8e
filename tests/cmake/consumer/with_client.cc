#include <stereobp/client.h>
#include <stereobp/synthetic.h>

#include <algorithm>
#include <print>

int main(int /*argc*/, char** argv) {
  const stereobp::SyntheticScene scene = stereobp::RenderSyntheticScene({});
  const auto response = stereobp::Connect({.address = argv[1]})->Match(stereobp::MakeRequest(scene.Pair()));
  const auto* disparity = static_cast<const float*>(stereobp::View(response.disparity()).data);
  std::println("{} pixels are near",
               std::count_if(disparity, disparity + scene.disparity.size(), [](float value) { return value > 32; }));
}
