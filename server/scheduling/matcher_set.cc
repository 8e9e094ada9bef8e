#include "server/scheduling/matcher_set.h"

#include <algorithm>
#include <format>
#include <stdexcept>
#include <utility>

#include "stereobp/cuda.h"

namespace stereobp::server {
namespace {

// Enough to overlap one frame's memory transfers with the kernels of others, plus one worker for short frames.
constexpr int kWorkersPerGpu = 4;

MatcherSet MakeCpuMatcherSet(const MatcherSetOptions& options, std::string selection_reason) {
  const int core_count = options.core_count;
  MatcherSet set;
  set.backend = "cpu";
  set.selection_reason = std::move(selection_reason);
  set.core_count = core_count;
  // The additional worker lets a short frame start while long frames occupy every core.
  for (int i = 0; i < options.worker_count.value_or(core_count + 1); ++i) {
    // Worker i is needed only while i others are busy, so it needs at most ceil(core_count / (i + 1)) threads.
    const int thread_count = (core_count + i) / (i + 1);
    set.matchers.push_back(MakeCpuMatcher(thread_count, options.max_vector_bits));
    set.worker_specs.push_back({.max_threads = thread_count});
  }
  return set;
}

// The result has no matchers if no GPU is usable.
MatcherSet MakeCudaMatcherSet(const MatcherSetOptions& options) {
  const CudaDevices devices = FindCudaDevices();
  const int device_count = static_cast<int>(devices.names.size());
  MatcherSet set;
  set.backend = "cuda";
  set.selection_reason = device_count == 0 ? devices.why_none : std::format("found {} CUDA device(s)", device_count);
  const int worker_count = options.worker_count.value_or(kWorkersPerGpu * device_count);
  // A worker that spins while it waits for the GPU occupies a core, and the transport needs about as many again.
  const bool blocks_on_sync = options.core_count < 2 * worker_count;
  for (int device = 0; device < device_count; ++device) {
    // Dividing the remainder moves the workers of an unusable GPU to the following GPUs.
    const int remaining_workers = worker_count - static_cast<int>(set.matchers.size());
    const int remaining_devices = device_count - device;
    const int device_worker_count = (remaining_workers + remaining_devices - 1) / remaining_devices;
    try {
      if (blocks_on_sync) EnableBlockingCudaSync(device);
      std::vector<std::unique_ptr<Matcher>> matchers(device_worker_count);
      std::ranges::generate(matchers, [&] { return MakeCudaMatcher(device, options.max_vector_bits); });
      std::ranges::move(matchers, std::back_inserter(set.matchers));
      set.worker_specs.insert(set.worker_specs.end(), device_worker_count, {.device = device});
    } catch (const std::runtime_error& error) {
      set.selection_reason += std::format("; GPU {} is unusable: {}", device, error.what());
    }
  }
  set.core_count = static_cast<int>(set.matchers.size());
  return set;
}

}  // namespace

MatcherSet MakeMatcherSet(const MatcherSetOptions& options) {
  if (options.backend == "cpu") return MakeCpuMatcherSet(options, "selected with --backend cpu");
  MatcherSet cuda_set = MakeCudaMatcherSet(options);
  if (!cuda_set.matchers.empty()) return cuda_set;
  if (options.backend == "cuda") {
    throw std::runtime_error("--backend cuda requires a usable GPU: " + cuda_set.selection_reason);
  }
  return MakeCpuMatcherSet(options, "no usable GPU: " + cuda_set.selection_reason);
}

}  // namespace stereobp::server
