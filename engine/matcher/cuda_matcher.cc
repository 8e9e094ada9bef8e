// Assembles the public GPU matchers from the CUDA back end and a CPU back end for the host stages.
#include "engine/matcher/cuda_matcher.h"

#include <algorithm>
#include <format>
#include <memory>
#include <utility>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/backends/cuda/factory.h"
#include "engine/core/depth.h"
#include "engine/core/validate.h"
#include "engine/matcher/backend_check.h"
#include "engine/matcher/backend_matcher.h"
#include "engine/plan/auto_range.h"
#include "stereobp/cuda.h"
#include "stereobp/errors.h"

namespace stereobp {
namespace {

std::unique_ptr<cuda::DeviceBackend> MakeCheckedBackend(int device, std::unique_ptr<Backend> host_backend) {
  try {
    std::unique_ptr<cuda::DeviceBackend> backend = cuda::MakeBackend(device, std::move(host_backend));
    RunSelfCheck(*backend, *cpu::MakeBackend(1, backend->simd_target()));
    backend->ReleaseMemory();
    return backend;
  } catch (const DeviceOutOfMemory& error) {
    // A device that cannot fit the self-check's small frames is unusable, whereas DeviceOutOfMemory fails one frame.
    throw DeviceError(error.what());
  }
}

// Throws InvalidArgument for the first setting that needs pixels or intermediate results on the host.
void RejectHostStages(const StereoPair& pair, const Params& params) {
  const std::pair<bool, const char*> violations[] = {
      {pair.left.format == PixelFormat::kMono16 && pair.bit_depth == 0, "bit_depth must be from 8 to 16"},
      {params.inference != Inference::kMinSum, "params.inference must be min-sum"},
      {NeedsRangeProbe(params), "params.num_disparities must be set unless the schedule is banded"},
      {params.temporal, "params.temporal must be false"},
      {params.plane_iterations > 0, "params.plane_iterations must be 0"},
      {params.self_tuning_iterations > 0, "params.self_tuning_iterations must be 0"},
      {params.align_rows, "params.align_rows must be false"},
      {params.compensate_brightness, "params.compensate_brightness must be false"},
      {params.edge_filter != EdgeFilter::kNone && params.edge_filter != EdgeFilter::kSobel,
       "params.edge_filter must be none or Sobel"},
      {params.report_iterations, "params.report_iterations must be false"},
      {params.convergence_percent > 0, "params.convergence_percent must be 0"},
      {HasDepthLimits(params), "params.min_depth_m and params.max_depth_m must be 0"}};
  for (const auto& [is_violated, rule] : violations) {
    if (is_violated) {
      throw InvalidArgument(std::format("for images in device memory, {}, because no stage may run on the host", rule));
    }
  }
}

class BackendDeviceMatcher final : public DeviceMatcher {
 public:
  explicit BackendDeviceMatcher(std::unique_ptr<cuda::DeviceBackend> backend) : backend_(std::move(backend)) {}

  DisparityRange EnqueueMatch(const StereoPair& pair, const Params& params, const DeviceOutputs& outputs,
                              CUstream_st* stream) override {
    RejectHostStages(pair, params);
    ValidateMatch(pair, params, {outputs.disparity, outputs.confidence});
    const DisparityRange range = GetRequestedRange(pair, params);
    backend_->EnqueueRun(PlanFrame(pair.Size().width, pair.Size().height, params, range), pair, outputs, stream);
    return range;
  }

 private:
  std::unique_ptr<cuda::DeviceBackend> backend_;
};

}  // namespace

std::unique_ptr<Backend> MakeCudaHostBackend(int max_vector_bits) {
  // A server has several matchers per GPU, which share the CPU cores.
  constexpr int kMaxThreadCount = 4;
  return cpu::MakeBackend(std::min(AvailableCores(), kMaxThreadCount), SelectSimdTarget(max_vector_bits));
}

CudaDevices FindCudaDevices() { return cuda::FindDevices(); }

void EnableBlockingCudaSync(int device) { cuda::EnableBlockingSync(device); }

std::unique_ptr<Matcher> MakeCudaMatcher(int device, int max_vector_bits) {
  return std::make_unique<BackendMatcher>(MakeCheckedBackend(device, MakeCudaHostBackend(max_vector_bits)));
}

std::unique_ptr<DeviceMatcher> MakeDeviceMatcher(int device) {
  return std::make_unique<BackendDeviceMatcher>(MakeCheckedBackend(device, cpu::MakeBackend(1, SelectSimdTarget())));
}

}  // namespace stereobp
