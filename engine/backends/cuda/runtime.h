// RAII owners for the CUDA runtime's memory and handles, and conversion of its error codes to exceptions.
//
// Every call acts on the calling thread's current device. Nothing uses the default stream or synchronizes a whole
// device, so back ends that share a GPU neither block each other nor invalidate each other's stream captures.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <string>
#include <type_traits>

#include "stereobp/errors.h"

namespace stereobp::cuda {

// Throws DeviceOutOfMemory or DeviceError with the message "the GPU failed to ACTION: REASON" unless `error` is
// cudaSuccess.
inline void ThrowIfError(cudaError_t error, const char* action) {
  if (error == cudaSuccess) return;
  const std::string message = std::string("the GPU failed to ") + action + ": " + cudaGetErrorString(error);
  if (error == cudaErrorMemoryAllocation) throw DeviceOutOfMemory(message);
  throw DeviceError(message);
}

// Ignores the result: releasing fails only on a device that has already failed, which the next checked call reports.
template <auto kRelease>
struct HandleDeleter {
  template <class T>
  void operator()(T* handle) const {
    kRelease(handle);
  }
};

template <class Handle, auto kRelease>
using UniqueHandle = std::unique_ptr<std::remove_pointer_t<Handle>, HandleDeleter<kRelease>>;

using Stream = UniqueHandle<cudaStream_t, cudaStreamDestroy>;
using Event = UniqueHandle<cudaEvent_t, cudaEventDestroy>;
using GraphExec = UniqueHandle<cudaGraphExec_t, cudaGraphExecDestroy>;

inline std::string GetDeviceName(int device) {
  cudaDeviceProp properties{};
  ThrowIfError(cudaGetDeviceProperties(&properties, device),
               ("report the properties of device " + std::to_string(device)).c_str());
  return properties.name;
}

inline Stream MakeStream() {
  cudaStream_t stream = nullptr;
  ThrowIfError(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Stream(stream);
}

inline Event MakeEvent(unsigned flags) {
  cudaEvent_t event = nullptr;
  ThrowIfError(cudaEventCreateWithFlags(&event, flags), "create an event");
  return Event(event);
}

// Makes the later work of `successor` wait for the work that is now in `predecessor`. `event` may be reused at once.
inline void EnqueueDependency(cudaStream_t predecessor, cudaStream_t successor, cudaEvent_t event) {
  ThrowIfError(cudaEventRecord(event, predecessor), "record an event");
  ThrowIfError(cudaStreamWaitEvent(successor, event), "make a stream wait for an event");
}

// Captures the work that enqueue() puts on `stream`, without running it. Returns null if the capture was invalidated,
// which happens if any other code in the process synchronizes the whole device during the capture.
template <class Enqueue>
GraphExec CaptureGraph(cudaStream_t stream, const Enqueue& enqueue) {
  ThrowIfError(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "begin a capture");
  std::exception_ptr exception;
  try {
    enqueue();
  } catch (...) {
    exception = std::current_exception();
  }
  cudaGraph_t captured_graph = nullptr;
  const cudaError_t end_error = cudaStreamEndCapture(stream, &captured_graph);
  const UniqueHandle<cudaGraph_t, cudaGraphDestroy> graph_owner(captured_graph);
  if (end_error == cudaErrorStreamCaptureInvalidated) return nullptr;
  if (exception) std::rethrow_exception(exception);
  ThrowIfError(end_error, "end a capture");
  cudaGraphExec_t graph = nullptr;
  ThrowIfError(cudaGraphInstantiate(&graph, captured_graph, 0), "instantiate a graph");
  return GraphExec(graph);
}

enum class MemoryKind : bool { kDevice, kPinnedHost };

// A block of device memory or page-locked host memory that grows to the largest size requested.
template <MemoryKind kKind>
class Buffer {
 public:
  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] size_t size() const { return size_; }

  // Grows the buffer to at least `bytes`, which discards its contents. If the allocation throws, the buffer is empty.
  void Reserve(size_t bytes) {
    if (bytes <= size_) return;
    *this = {};
    void* memory = nullptr;
    const cudaError_t error = kOnDevice ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes);
    ThrowIfError(error, ((kOnDevice ? "allocate " : "pin ") + std::to_string(bytes) + " bytes").c_str());
    memory_.reset(static_cast<std::byte*>(memory));
    size_ = bytes;
  }

 private:
  static constexpr bool kOnDevice = kKind == MemoryKind::kDevice;

  std::conditional_t<kOnDevice, UniqueHandle<std::byte*, cudaFree>, UniqueHandle<std::byte*, cudaFreeHost>> memory_;
  size_t size_ = 0;
};

}  // namespace stereobp::cuda
