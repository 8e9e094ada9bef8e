#include "engine/gpu_check/workload_runner.h"

#include <chrono>
#include <future>
#include <list>
#include <memory>
#include <print>
#include <utility>
#include <vector>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/backends/cuda/cuda_backend.h"
#include "engine/matcher/backend_matcher.h"
#include "engine/matcher/cuda_matcher.h"
#include "stereobp/synthetic.h"

namespace stereobp::gpu_check {
namespace {

// A matcher that also exposes its CUDA back end.
struct GpuMatcher {
  explicit GpuMatcher(int device, const cuda::LaunchConfig& launch_config = {})
      : matcher(std::make_unique<cuda::CudaBackend>(device, MakeCudaHostBackend(), launch_config)),
        backend(static_cast<cuda::CudaBackend&>(matcher.backend())) {}

  BackendMatcher matcher;
  cuda::CudaBackend& backend;
};

class WorkloadRunner {
 public:
  WorkloadRunner(const BackendCheckCase& check_case, int device, int repeat_count)
      : check_case_(check_case),
        device_(device),
        repeat_count_(repeat_count),
        range_{check_case.params.min_disparity, check_case.params.num_disparities.value()},
        plan_(PlanFrame(check_case.width, check_case.height, check_case.params, range_)),
        scene_(RenderSyntheticScene(
            {.width = check_case.width, .height = check_case.height, .range = range_, .noise_stddev = 2})) {
    plan_.filters.alignment_search_px = 0;  // Row alignment runs on the host, so device times exclude it.
    ForEachStep(plan_, [&](Step step) { steps_.push_back(step); });
  }

  [[nodiscard]] bool Run() const {
    GpuMatcher gpu(device_);
    if (!VerifySteps(gpu.backend)) return false;
    PrintStepTimes(gpu.backend);
    for (const int worker_count : {1, 2, 4}) PrintThroughput(worker_count);
    return CompareLaunchConfigs(MatchFrames(gpu.matcher));
  }

 private:
  bool VerifySteps(Backend& backend) const {
    BackendCheckCase check_case = check_case_;
    for (const bool has_optional_inputs : {true, false}) {
      check_case.has_prior = check_case.has_rectification = has_optional_inputs;
      backend.ReleaseMemory();
      if (const auto mismatch = FindFirstMismatch(backend, *cpu::MakeBackend(1, SelectSimdTarget()), check_case)) {
        std::println("  DIFFERS from the CPU in {}{}", *mismatch,
                     has_optional_inputs ? ", with a prior and rectification" : "");
        return false;
      }
    }
    std::println("  all steps equal the CPU's, with and without a prior and rectification; {:.1f} MB on the device",
                 static_cast<double>(backend.GetAllocatedMemory().device_bytes) / 1e6);
    return true;
  }

  // A step's time is the amount that it adds to a graph of the preceding steps, including launch gaps and cache
  // effects.
  void PrintStepTimes(cuda::CudaBackend& backend) const {
    double previous_ms = 0;
    for (size_t step_count = 1; step_count <= steps_.size(); ++step_count) {
      const double total_ms = backend.MeasureStepsMs(plan_, scene_.Pair(), {steps_.data(), step_count}, repeat_count_);
      std::println("  {:<26} {:9.4f} ms", GetStepName(steps_[step_count - 1]), total_ms - previous_ms);
      previous_ms = total_ms;
    }
    std::println("  {:<26} {:9.4f} ms", "frame on the device", previous_ms);
    StereoPair raw_pair = scene_.Pair();
    const RectificationMaps maps = SyntheticMaps(raw_pair.Size(), raw_pair.Size());
    raw_pair.rectification = {maps.size(), &maps};
    std::println("  {:<26} {:9.4f} ms", "frame with rectification",
                 backend.MeasureStepsMs(plan_, raw_pair, steps_, repeat_count_));
  }

  // Includes the transfers from and to the caller's memory. Each worker has its own thread and matcher.
  void PrintThroughput(int worker_count) const {
    std::list<GpuMatcher> gpus;
    for (int i = 0; i < worker_count; ++i) MatchFrames(gpus.emplace_back(device_).matcher);  // Warm-up.
    const auto start_time = std::chrono::steady_clock::now();
    std::vector<std::future<void>> workers;
    for (GpuMatcher& gpu : gpus) {
      workers.push_back(std::async(std::launch::async, [&] { MatchFrames(gpu.matcher, repeat_count_); }));
    }
    for (std::future<void>& worker : workers) worker.get();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_time;
    std::println("  with transfers, workers: {} {:9.4f} ms per frame, {:.0f} frames/s in total", worker_count,
                 elapsed.count() * 1e3 / repeat_count_, worker_count * repeat_count_ / elapsed.count());
  }

  // Varies one launch parameter at a time and prints the times. Returns false if a result differs from `expected`.
  [[nodiscard]] bool CompareLaunchConfigs(const std::vector<uint32_t>& expected) const {
    bool all_equal = true;
    for (const auto& [name, field, values] : cuda::kLaunchParameters) {
      std::print("  {:<16}", name);
      for (const int value : values) {
        cuda::LaunchConfig launch_config;
        const bool is_default = std::exchange(launch_config.*field, value) == value;
        GpuMatcher gpu(device_, launch_config);
        const bool is_equal = MatchFrames(gpu.matcher) == expected;
        std::print(" {:4}{} {:.4f} ms{}", value, is_default ? '*' : ':',
                   gpu.backend.MeasureStepsMs(plan_, scene_.Pair(), steps_, repeat_count_), is_equal ? "" : " DIFFERS");
        all_equal &= is_equal;
      }
      std::println();
    }
    return all_equal;
  }

  // Matches the scene `frame_count` times. Returns the bit patterns of the disparities, so that NaNs compare equal.
  std::vector<uint32_t> MatchFrames(Matcher& matcher, int frame_count = 1) const {
    std::vector<uint32_t> bits(scene_.left.size());
    const MatchOutputs outputs{{bits.data(), scene_.width, scene_.height, 0, PixelFormat::kFloat32}};
    for (int frame = 0; frame < frame_count; ++frame) matcher.Match(scene_.Pair(), check_case_.params, outputs);
    return bits;
  }

  const BackendCheckCase& check_case_;
  int device_;
  int repeat_count_;
  DisparityRange range_;
  FramePlan plan_;
  SyntheticScene scene_;
  std::vector<Step> steps_;
};

}  // namespace

bool RunWorkload(const BackendCheckCase& check_case, int device, int repeat_count) {
  return WorkloadRunner(check_case, device, repeat_count).Run();
}

}  // namespace stereobp::gpu_check
