// Measures the time that diagnostics, rectification, depth and the point cloud add to a frame.
// Usage: stereobp-camera-benchmark [LEFT RIGHT]
//
// The variants are interleaved, so that changes in machine load affect all of them equally. Each measured frame follows
// an unmeasured one that warms the caches.
#include <print>
#include <utility>
#include <vector>

#include "engine/io/color.h"
#include "engine/io/image_files.h"
#include "proto/transport/malloc_settings.h"
#include "stereobp/pipeline.h"
#include "stereobp/synthetic.h"
#include "tests/benchmarks/timing.h"

namespace stereobp::test {
namespace {

struct Variant {
  const char* name;
  FrameRequest request;
  std::vector<double> times_ms = {};
};

// The lenses are identical and barely shift the rows, so a rectified pair still matches. The time does not depend on
// the values in the maps.
Calibration MakeRawCalibration(ImageSize size) {
  const RawCamera camera{
      .intrinsics = Intrinsics{1.0 * size.width, 1.0 * size.width, size.width / 2.0, size.height / 2.0},
      .distortion = {-0.05, 0, 0, 0}};
  return {.left = camera, .right = camera, .right_from_left = Pose{.translation_m = {-0.5, 0, 0}}};
}

std::vector<Variant> MakeVariants(const StereoPair& pair) {
  using enum DiagnosticMode;
  const Calibration rectified{.rectified = RectifiedRig{.focal_px = 700, .baseline_m = 0.5}};
  const Calibration raw = MakeRawCalibration(pair.Size());
  const auto make_request = [&](DiagnosticMode checks, const Calibration& calibration, OutputSelection outputs) {
    return FrameRequest{.left = MakeInputImage(pair.left),
                        .right = MakeInputImage(pair.right),
                        .calibration = calibration,
                        .outputs = outputs,
                        .checks = checks};
  };
  FrameRequest swapped = make_request(kEnforce, {}, {});
  std::swap(swapped.left, swapped.right);
  return {{"no checks", make_request(kOff, {}, {})},
          {"checks", make_request(kEnforce, {}, {})},
          {"depth in meters", make_request(kOff, rectified, {.depth_m = true})},
          {"rectification", make_request(kOff, raw, {})},
          {"rectification, checks, depth", make_request(kEnforce, raw, {.depth_m = true})},
          {"points", make_request(kOff, rectified, {.depth_m = true, .point_cloud = true})},
          {"checks, swapped views", swapped}};
}

void RunBenchmark(const StereoPair& pair) {
  constexpr int kFrameCount = 61;
  std::vector<Variant> variants = MakeVariants(pair);
  const std::unique_ptr<Matcher> matcher = MakeCpuMatcher();
  BufferPool buffer_pool(256 << 20);
  MapCache map_cache(256 << 20);
  const auto process_frame = [&](const FrameRequest& request) {
    PipelineResult result = ProcessFrame(request, {.num_disparities = 128}, *matcher,
                                         {.buffer_pool = &buffer_pool, .map_cache = &map_cache});
    buffer_pool.Release(result.disparity->ReleaseStorage());
    if (result.depth_m) buffer_pool.Release(result.depth_m->ReleaseStorage());
  };
  for (int frame = 0; frame < kFrameCount; ++frame) {
    for (Variant& variant : variants) {
      process_frame(variant.request);
      variant.times_ms.push_back(MeasureMs([&] { process_frame(variant.request); }));
    }
  }
  std::println("{}x{}, 128 disparities, balanced, {}; median of {} frames", pair.left.width, pair.left.height,
               matcher->Description(), kFrameCount);
  const double baseline_ms = ComputeMedian(variants.front().times_ms);
  for (const Variant& variant : variants) {
    const double median_ms = ComputeMedian(variant.times_ms);
    std::println("{:<30} {:7.3f} ms {:+7.1f}%", variant.name, median_ms, 100 * (median_ms / baseline_ms - 1));
  }
}

}  // namespace
}  // namespace stereobp::test

int main(int argc, char** argv) {
  stereobp::transport::RetainFreedMemory();
  stereobp::DisableOpenCvThreads();
  if (argc == 3) {
    const auto read_view = [](const char* path) {
      return stereobp::io::ConvertToGrayscale(stereobp::io::ReadImage(path));
    };
    stereobp::test::RunBenchmark({read_view(argv[1]).view(), read_view(argv[2]).view()});
  } else {
    stereobp::test::RunBenchmark(
        stereobp::RenderSyntheticScene({.width = 1242, .height = 375, .range = {0, 112}, .noise_stddev = 6}).Pair());
  }
}
