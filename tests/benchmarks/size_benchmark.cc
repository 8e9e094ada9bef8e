// Times a preset and SGBM's fastest mode, interleaved, for several sizes, ranges and formats, and prints a Markdown
// table.
//
// Usage: stereobp-size-benchmark [PRESET]
#include <print>
#include <vector>

#include "client/cli/eval/sgbm.h"
#include "stereobp/synthetic.h"
#include "tests/benchmarks/timing.h"

namespace stereobp::test {
namespace {

struct Workload {
  int width;
  int height;
  int disparity_count;
  const char* format_name = "mono8";
  PixelFormat format = PixelFormat::kMono8;
  bool automatic_range = false;
};

// Repeats each byte, which gives the same image in a 16-bit or color format.
std::vector<uint8_t> ConvertFormat(const std::vector<uint8_t>& gray, PixelFormat format) {
  std::vector<uint8_t> bytes(gray.size() * BytesPerPixel(format));
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = gray[i / BytesPerPixel(format)];
  return bytes;
}

void PrintWorkloadRow(const Workload& workload, Params params) {
  const auto& [width, height, disparity_count, format_name, format, automatic_range] = workload;
  // The noise produces about as many holes and speckles as a road scene has.
  const SyntheticScene scene =
      RenderSyntheticScene({.width = width, .height = height, .range = {0, disparity_count}, .noise_stddev = 6});
  const std::vector<uint8_t> left = ConvertFormat(scene.left, format);
  const std::vector<uint8_t> right = ConvertFormat(scene.right, format);
  const StereoPair pair{{left.data(), width, height, 0, format}, {right.data(), width, height, 0, format}};
  std::vector<float> disparity(scene.left.size());
  const MatchOutputs outputs{{disparity.data(), width, height, 0, PixelFormat::kFloat32}};
  if (!automatic_range) params.num_disparities = disparity_count;

  // SGBM always gets its best case: grayscale views and an explicit range.
  cli::Sgbm sgbm(scene.Pair(), disparity_count, cli::kFastestSgbm);
  const auto default_matcher = MakeCpuMatcher();
  const auto avx2_matcher = MakeCpuMatcher(AvailableCores(), 256);
  std::vector<double> sgbm_times_ms;
  std::vector<double> default_times_ms;
  std::vector<double> avx2_times_ms;
  for (int round = 0; round < (width < 1500 ? 15 : 4); ++round) {
    sgbm_times_ms.push_back(MeasureMs([&] { sgbm.ComputeDisparity(); }));
    default_times_ms.push_back(MeasureMs([&] { default_matcher->Match(pair, params, outputs); }));
    avx2_times_ms.push_back(MeasureMs([&] { avx2_matcher->Match(pair, params, outputs); }));
  }
  const double sgbm_ms = ComputeMedian(sgbm_times_ms);
  std::println("| {}×{}×{} | {}{} | {:.1f} | {:.2f} ({:.1f}x) | {:.2f} ({:.1f}x) | {:.0f} |", width, height,
               disparity_count, format_name, automatic_range ? ", automatic range" : "", sgbm_ms,
               ComputeMedian(default_times_ms), sgbm_ms / ComputeMedian(default_times_ms), ComputeMedian(avx2_times_ms),
               sgbm_ms / ComputeMedian(avx2_times_ms), default_matcher->MemoryHeld().host_bytes / 1e6);
}

}  // namespace
}  // namespace stereobp::test

int main(int argc, char** argv) {
  using enum stereobp::PixelFormat;
  const stereobp::Params params = stereobp::PresetParams(argc > 1 ? argv[1] : "");
  std::println(
      "{}\n\n| Size | Input | SGBM, ms | stereobp, ms | Limited to AVX2, ms | Memory, MB |\n|---|---|---|---|---|---|",
      stereobp::MakeCpuMatcher()->Description());
  for (const stereobp::test::Workload& workload :
       std::initializer_list<stereobp::test::Workload>{{320, 240, 32},
                                                       {320, 240, 32, "BGR8", kBgr8, true},
                                                       {333, 259, 37},
                                                       {640, 480, 32},
                                                       {640, 480, 64},
                                                       {1242, 375, 128},
                                                       {1242, 375, 128, "mono8", kMono8, true},
                                                       {1242, 375, 128, "BGR8", kBgr8},
                                                       {1242, 375, 128, "mono16", kMono16},
                                                       {1281, 721, 99},
                                                       {1920, 1080, 32},
                                                       {1920, 1080, 256},
                                                       {3840, 2160, 512}}) {
    PrintWorkloadRow(workload, params);
  }
}
