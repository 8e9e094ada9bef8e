// The entry points of the CUDA back end in a build without CUDA.
#include "engine/backends/cuda/factory.h"
#include "stereobp/errors.h"

namespace stereobp::cuda {

CudaDevices FindDevices() { return {.names = {}, .why_none = "this program was built without CUDA"}; }

void EnableBlockingSync(int /*device*/) { throw DeviceError(FindDevices().why_none); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is shared with factory.cc.
std::unique_ptr<DeviceBackend> MakeBackend(int /*device*/, std::unique_ptr<Backend> /*host_backend*/) {
  throw DeviceError(FindDevices().why_none);
}

}  // namespace stereobp::cuda
