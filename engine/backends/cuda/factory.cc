#include "engine/backends/cuda/factory.h"

#include <utility>

#include "engine/backends/cuda/cuda_backend.h"
#include "engine/backends/cuda/runtime.h"

namespace stereobp::cuda {

CudaDevices FindDevices() {
  int device_count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&device_count); error != cudaSuccess) {
    // The runtime reports a missing driver as an outdated one.
    return {{},
            error == cudaErrorInsufficientDriver ? "there is no NVIDIA driver, or it is too old for this build"
                                                 : cudaGetErrorString(error)};
  }
  CudaDevices devices;
  try {
    for (int device = 0; device < device_count; ++device) devices.names.push_back(GetDeviceName(device));
  } catch (const DeviceError& error) {
    return {{}, error.what()};
  }
  if (devices.names.empty()) devices.why_none = "the driver reports no GPU";
  return devices;
}

void EnableBlockingSync(int device) {
  ThrowIfError(cudaSetDevice(device), "become the current device");
  ThrowIfError(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "enable blocking synchronization");
}

std::unique_ptr<DeviceBackend> MakeBackend(int device, std::unique_ptr<Backend> host_backend) {
  return std::make_unique<CudaBackend>(device, std::move(host_backend));
}

}  // namespace stereobp::cuda
