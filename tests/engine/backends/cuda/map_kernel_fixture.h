// Runs one refinement kernel on a disparity map that the test constructs, to cover shapes that no scene produces.
#pragma once

#include <vector>

#include "tests/engine/backends/cuda/cuda_fixture.h"
#include "tests/support/reference/int_image.h"

namespace stereobp::cuda {

class CudaMapKernelTest : public CudaTest {
 protected:
  template <class T>
  DeviceView<T> AllocatePackedView(int width, int height) {
    DeviceView<T> view{nullptr, width, height, static_cast<unsigned>(width)};
    buffers_.emplace_back().Reserve(view.size_bytes());
    view.data = reinterpret_cast<T*>(buffers_.back().data());
    return view;
  }

  // Uploads `map`, calls launch(context, device map), and returns the resulting cells.
  template <class Launcher>
  std::vector<int> RunKernel(const reference::IntImage& map, const Launcher& launch) {
    const Stream stream = MakeStream();
    const DeviceView<uint16_t> view = AllocatePackedView<uint16_t>(map.width, map.height);
    std::vector<uint16_t> cells(map.values.begin(), map.values.end());
    ThrowIfError(cudaMemcpyAsync(view.data, cells.data(), view.size_bytes(), cudaMemcpyHostToDevice, stream.get()),
                 "upload the map");
    launch(LaunchContext{stream.get(), {}}, view);
    ThrowIfError(cudaMemcpyAsync(cells.data(), view.data, view.size_bytes(), cudaMemcpyDeviceToHost, stream.get()),
                 "download the map");
    ThrowIfError(cudaStreamSynchronize(stream.get()), "run the kernel");
    return {cells.begin(), cells.end()};
  }

 private:
  std::vector<Buffer<MemoryKind::kDevice>> buffers_;
};

}  // namespace stereobp::cuda
