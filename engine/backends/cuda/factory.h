// The entry points of the CUDA back end. This header needs no CUDA toolkit, so its users compile in every build.
//
// factory.cc defines the functions in a build with CUDA, and no_cuda.cc in a build without it. Tests link a copy of
// this directory that is compiled against the CUDA emulator, which takes precedence over either.
#pragma once

#include <memory>

#include "engine/plan/backend.h"
#include "stereobp/cuda.h"

namespace stereobp::cuda {

// A Backend that also accepts images in device memory.
class DeviceBackend : public Backend {
 public:
  // Enqueues a run as DeviceMatcher::EnqueueMatch describes. `plan` must have no host stage and no prior. Throws
  // InvalidArgument if an image is not in the GPU's memory; the other arguments must be valid. Do not call Run or
  // ReleaseMemory afterwards, because they do not wait for the enqueued run.
  virtual void EnqueueRun(const FramePlan& plan, const StereoPair& pair, const DeviceOutputs& outputs,
                          CUstream_st* stream) = 0;
};

// As EnableBlockingCudaSync.
void EnableBlockingSync(int device);

// As FindCudaDevices.
CudaDevices FindDevices();

// Returns a CudaBackend with the default launch configuration. Throws DeviceError if `device` is unusable.
std::unique_ptr<DeviceBackend> MakeBackend(int device, std::unique_ptr<Backend> host_backend);

}  // namespace stereobp::cuda
