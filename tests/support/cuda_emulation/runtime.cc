// The emulated CUDA runtime API. Enqueued work becomes nodes of a dependency graph, which run when the host
// synchronizes.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <set>
#include <thread>

#include "cuda_emulation/control.h"
#include "tests/support/cuda_emulation/executor.h"

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): the runtime's handle types.
namespace cuda_emulation {

using Clock = std::chrono::steady_clock;

struct Node {
  std::function<void()> work;
  std::set<size_t> dependencies;
  int device = 0;
};

// Nodes by unique id. A node is removed once it has run.
using NodeMap = std::map<size_t, Node>;

struct Capture {
  cudaStream_t origin = nullptr;
  std::thread::id thread;
  bool invalidated = false;
  NodeMap nodes;
};

// A point in a stream, identified by the last nodes enqueued before it.
struct StreamPosition {
  std::set<size_t> tails;
  std::shared_ptr<Capture> capture;
};

}  // namespace cuda_emulation

struct CUstream_st {
  int device = 0;
  cuda_emulation::StreamPosition position;
  std::set<size_t> tails_before_capture;
};
struct CUevent_st {
  cuda_emulation::StreamPosition position;
  std::shared_ptr<std::optional<cuda_emulation::Clock::time_point>> time;  // Null if timing is disabled.
};
struct CUgraph_st {
  cuda_emulation::NodeMap nodes;
};
struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

namespace cuda_emulation {
namespace {

constexpr size_t kDefaultSharedBytes = 48 * 1024;

struct State {
  MachineConfig machine_config;
  RandomEngine random{machine_config.seed};
  Heap heap = {};
  RuntimeCounters counters = {};
  std::map<int, unsigned> device_flags = {};
  std::map<int, Fault> faults = {};  // By device.
  std::map<std::pair<int, const void*>, size_t> dynamic_shared_limits = {};
  std::map<const void*, std::shared_ptr<void>> handles = {};
  std::set<cudaStream_t> streams = {};
  NodeMap pending = {};
  size_t next_node_id = 0;
  int allocations_until_failure = -1;
  int kernels_until_failure = -1;
  cudaError_t injected_error = cudaSuccess;
  bool invalidate_next_capture = false;
};

std::mutex state_mutex;
State state;
thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

cudaError_t GetStickyError() {
  const auto fault = state.faults.find(current_device);
  return fault == state.faults.end() ? cudaSuccess : fault->second.error;
}

// Runs `body` for an API call that succeeds even after a device fault.
template <class Body>
cudaError_t RunDriverCall(const Body& body) {
  const std::scoped_lock lock(state_mutex);
  const cudaError_t error = state.machine_config.device_count == 0 ? cudaErrorInsufficientDriver : body();
  if (error != cudaSuccess) last_error = error;
  return error;
}

// Runs `body` for an API call that fails after a device fault, or if one of `handles` is not live.
template <class Body>
cudaError_t RunDeviceCall(std::initializer_list<const void*> handles, const Body& body) {
  return RunDriverCall([&]() -> cudaError_t {
    if (GetStickyError() != cudaSuccess) return GetStickyError();
    for (const void* handle : handles) {
      if (!state.handles.contains(handle)) return cudaErrorInvalidResourceHandle;
    }
    return body();
  });
}

template <class T>
cudaError_t CreateHandle(T** handle, T value) {
  auto object = std::make_shared<T>(std::move(value));
  *handle = object.get();
  state.handles[*handle] = std::move(object);
  return cudaSuccess;
}

cudaError_t DestroyHandle(const void* handle) {
  return state.handles.erase(handle) == 1 ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

// Decrements the counter, and returns true exactly once: when it was 0.
bool ShouldInjectFailure(int& remaining_success_count) {
  return std::exchange(remaining_success_count, std::max(remaining_success_count - 1, -1)) == 0;
}

// Runs the nodes in `target_ids` and their transitive dependencies, in a random topological order.
void RunNodes(NodeMap& nodes, std::set<size_t> target_ids) {
  for (const auto& [id, node] : std::views::reverse(nodes)) {
    if (target_ids.contains(id)) target_ids.insert(node.dependencies.begin(), node.dependencies.end());
  }
  while (true) {
    std::vector<size_t> ready_ids;
    for (const auto& [id, node] : nodes) {
      const bool blocked =
          std::ranges::any_of(node.dependencies, [&](size_t dependency) { return nodes.contains(dependency); });
      if (target_ids.contains(id) && !blocked) ready_ids.push_back(id);
    }
    if (ready_ids.empty()) return;
    const auto next = nodes.extract(ready_ids[state.random() % ready_ids.size()]);
    if (!state.faults.contains(next.mapped().device)) next.mapped().work();
  }
}

std::set<size_t> GetNodeIds(const NodeMap& nodes) {
  std::set<size_t> ids;
  for (const auto& [id, node] : nodes) ids.insert(id);
  return ids;
}

cudaError_t InvalidateCapture(Capture& capture) {
  capture.invalidated = true;
  return cudaErrorStreamCaptureUnsupported;
}

cudaError_t WaitForPosition(const StreamPosition& position) {
  if (position.capture) return InvalidateCapture(*position.capture);
  ++state.counters.host_sync_count;
  state.heap.SetDeviceMemoryAccessible(true);
  RunNodes(state.pending, position.tails);
  state.heap.SetDeviceMemoryAccessible(false);
  return GetStickyError();
}

// A thread may not allocate or free while it captures.
cudaError_t RejectIfCapturing() {
  for (cudaStream_t stream : state.streams) {
    const auto& capture = stream->position.capture;
    if (capture && capture->thread == std::this_thread::get_id()) return InvalidateCapture(*capture);
  }
  return cudaSuccess;
}

cudaError_t Enqueue(cudaStream_t stream, std::function<void()> work) {
  auto& [tails, capture] = stream->position;
  if (stream->device != current_device) return cudaErrorInvalidResourceHandle;
  if (capture && capture->invalidated) return cudaErrorStreamCaptureInvalidated;
  Node node{std::move(work), tails, stream->device};
  (capture ? capture->nodes : state.pending).emplace(state.next_node_id, std::move(node));
  tails = {state.next_node_id++};
  return cudaSuccess;
}

cudaError_t Allocate(void** pointer, size_t bytes, bool pinned) {
  return RunDeviceCall({}, [&] {
    if (const cudaError_t error = RejectIfCapturing()) return error;
    const bool fits = pinned || bytes <= state.machine_config.device_bytes - state.heap.GetLiveBytes(current_device);
    if (ShouldInjectFailure(state.allocations_until_failure) || !fits) return cudaErrorMemoryAllocation;
    ++state.counters.allocation_count;
    *pointer = bytes == 0 ? nullptr : state.heap.Allocate(bytes, pinned ? kPinned : current_device, state.random);
    return cudaSuccess;
  });
}

cudaError_t Free(const void* pointer, bool pinned) {
  return RunDriverCall([&] {
    if (pointer == nullptr) return cudaSuccess;
    if (const cudaError_t error = RejectIfCapturing()) return error;
    const cudaError_t error = WaitForPosition({.tails = GetNodeIds(state.pending), .capture = nullptr});
    return state.heap.Free(pointer, pinned) ? error : cudaErrorInvalidValue;
  });
}

bool IsOnCurrentDevice(const void* address, size_t bytes) {
  const Allocation* allocation = state.heap.Find(address, bytes);
  return allocation != nullptr && allocation->device == current_device;
}

// A graph can outlive the memory that it references. If `address` was freed, sets a fault and returns false.
bool CheckStillAllocated(const void* address, int device) {
  if (state.heap.Find(address, 1) != nullptr) return true;
  state.faults[device] = {cudaErrorIllegalAddress, "a memcpy or memset references freed memory"};
  return false;
}

size_t GetOptInSharedBytes() {
  const int capability = state.machine_config.compute_capability;
  return size_t{1024} * (capability < 80 ? 64 : capability < 90 ? 99 : 227);
}

void RunKernel(const Kernel& kernel) {
  ++state.counters.kernel_run_count;
  TrafficCounter counter;
  Fault fault =
      ShouldInjectFailure(state.kernels_until_failure)
          ? Fault{state.injected_error, "an injected failure"}
          : ExecuteKernel(kernel, state.heap, state.random, state.machine_config.count_traffic ? &counter : nullptr);
  if (fault.error != cudaSuccess) state.faults[kernel.device] = std::move(fault);
  if (state.machine_config.count_traffic) state.counters.traffic.push_back(counter.traffic());
}

}  // namespace

void ResetEmulator(const MachineConfig& machine_config) {
  const std::scoped_lock lock(state_mutex);
  state = State{.machine_config = machine_config};
  current_device = 0;
  last_error = cudaSuccess;
}

void FailAllocationAfter(int success_count) {
  const std::scoped_lock lock(state_mutex);
  state.allocations_until_failure = success_count;
}

void FailKernelAfter(int success_count, cudaError_t error) {
  const std::scoped_lock lock(state_mutex);
  state.kernels_until_failure = success_count;
  state.injected_error = error;
}

void InvalidateNextCapture() {
  const std::scoped_lock lock(state_mutex);
  state.invalidate_next_capture = true;
}

RuntimeCounters GetRuntimeCounters() {
  const std::scoped_lock lock(state_mutex);
  RuntimeCounters counters = state.counters;
  for (int i = 0; i < state.machine_config.device_count; ++i) counters.live_device_bytes += state.heap.GetLiveBytes(i);
  counters.live_pinned_bytes = state.heap.GetLiveBytes(kPinned);
  counters.live_handle_count = static_cast<int>(state.handles.size());
  return counters;
}

cudaError_t internal::SetMaxDynamicSharedBytes(const void* kernel, int bytes) {
  return RunDeviceCall({}, [&] {
    if (static_cast<size_t>(bytes) > GetOptInSharedBytes()) return cudaErrorInvalidValue;
    state.dynamic_shared_limits[{current_device, kernel}] = bytes;
    return cudaSuccess;
  });
}

cudaError_t internal::Launch(const cudaLaunchConfig_t& config, const void* kernel, std::function<void()> thread_body) {
  return RunDeviceCall({config.stream}, [&] {
    const dim3 grid = config.gridDim;
    const dim3 block = config.blockDim;
    const auto is_in_range = [](size_t size, size_t limit) { return size >= 1 && size <= limit; };
    if (!is_in_range(size_t{block.x} * block.y * block.z, kMaxBlockThreads) || !is_in_range(block.z, 64) ||
        !is_in_range(grid.x, INT32_MAX) || !is_in_range(grid.y, 65535) || !is_in_range(grid.z, 65535)) {
      return cudaErrorInvalidConfiguration;
    }
    const auto allowed = state.dynamic_shared_limits.find({current_device, kernel});
    const bool opted_in = allowed != state.dynamic_shared_limits.end();
    if (config.dynamicSmemBytes > (opted_in ? allowed->second : kDefaultSharedBytes)) return cudaErrorInvalidValue;
    Kernel launch{config, std::move(thread_body), current_device, state.machine_config.compute_capability,
                  opted_in ? GetOptInSharedBytes() : kDefaultSharedBytes};
    return Enqueue(config.stream, [launch = std::move(launch)] { RunKernel(launch); });
  });
}

}  // namespace cuda_emulation

using namespace cuda_emulation;  // NOLINT(google-build-using-namespace): the runtime's names are global.

cudaError_t cudaGetDeviceCount(int* count) {
  return RunDriverCall([&] {
    *count = state.machine_config.device_count;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return RunDriverCall([&] {
    if (device < 0 || device >= state.machine_config.device_count) return cudaErrorInvalidDevice;
    *properties = {.name = "emulated GPU",
                   .totalGlobalMem = state.machine_config.device_bytes,
                   .sharedMemPerBlockOptin = GetOptInSharedBytes(),
                   .major = state.machine_config.compute_capability / 10,
                   .minor = state.machine_config.compute_capability % 10,
                   .multiProcessorCount = 2};
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return RunDriverCall([&] {
    *device = current_device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return RunDriverCall([&] {
    if (device < 0 || device >= state.machine_config.device_count) return cudaErrorInvalidDevice;
    current_device = device;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return RunDeviceCall({}, [&] {
    *flags = state.device_flags[current_device];
    return cudaSuccess;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return RunDeviceCall({}, [&] {
    state.device_flags[current_device] = flags;
    return cudaSuccess;
  });
}

cudaError_t cudaGetLastError() {
  const std::scoped_lock lock(state_mutex);
  const cudaError_t error = std::exchange(last_error, cudaSuccess);
  return GetStickyError() != cudaSuccess ? GetStickyError() : error;
}

const char* cudaGetErrorString(cudaError_t error) {
  const std::scoped_lock lock(state_mutex);
  if (error == cudaSuccess) return "no error";
  if (error == GetStickyError()) return state.faults[current_device].message.c_str();
  if (error == cudaErrorMemoryAllocation) return "out of memory";
  if (error == cudaErrorInsufficientDriver) return "no driver is installed";
  thread_local char text[32];
  std::snprintf(text, sizeof text, "CUDA error %d", error);
  return text;
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) { return Allocate(pointer, bytes, false); }
cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return Allocate(pointer, bytes, true); }
cudaError_t cudaFree(void* pointer) { return Free(pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return Free(pointer, true); }

cudaError_t cudaMemcpyAsync(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return RunDeviceCall({stream}, [&] {
    bool pageable = false;
    for (const auto& [address, on_device] : {std::pair<const void*, bool>{destination, kind != cudaMemcpyDeviceToHost},
                                             std::pair<const void*, bool>{source, kind != cudaMemcpyHostToDevice}}) {
      const Allocation* allocation = state.heap.Find(address, 1);
      const bool pinned = allocation != nullptr && allocation->device == kPinned;
      if (on_device ? !IsOnCurrentDevice(address, bytes)
                    : allocation && !(pinned && allocation->block->Contains(address, bytes))) {
        return cudaErrorInvalidValue;
      }
      pageable |= allocation == nullptr;
    }
    const cudaError_t error = Enqueue(stream, [=, device = current_device] {
      if (!pageable && !(CheckStillAllocated(destination, device) && CheckStillAllocated(source, device))) return;
      std::memcpy(destination, source, bytes);
      state.counters.bytes_copied += bytes;
    });
    return error == cudaSuccess && pageable ? WaitForPosition(stream->position) : error;
  });
}

cudaError_t cudaMemcpy2DAsync(void* destination, size_t destination_pitch, const void* source, size_t source_pitch,
                              size_t row_bytes, size_t row_count, cudaMemcpyKind kind, cudaStream_t stream) {
  return RunDeviceCall({stream}, [&] {
    const auto is_valid = [&](const void* address, size_t pitch) {
      return pitch >= row_bytes && IsOnCurrentDevice(address, pitch * (row_count - 1) + row_bytes);
    };
    if (kind != cudaMemcpyDeviceToDevice || !is_valid(destination, destination_pitch) ||
        !is_valid(source, source_pitch)) {
      return cudaErrorInvalidValue;
    }
    return Enqueue(stream, [=, device = current_device] {
      if (!CheckStillAllocated(destination, device) || !CheckStillAllocated(source, device)) return;
      for (size_t row = 0; row < row_count; ++row) {
        std::memcpy(static_cast<char*>(destination) + row * destination_pitch,
                    static_cast<const char*>(source) + row * source_pitch, row_bytes);
      }
      state.counters.bytes_copied += row_bytes * row_count;
    });
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return RunDeviceCall({}, [&] {
    const Allocation* allocation = state.heap.Find(pointer, 1);
    *attributes = {cudaMemoryTypeUnregistered, 0};
    if (allocation != nullptr) {
      *attributes = {allocation->device == kPinned ? cudaMemoryTypeHost : cudaMemoryTypeDevice, allocation->device};
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemsetAsync(void* destination, int value, size_t bytes, cudaStream_t stream) {
  return RunDeviceCall({stream}, [&] {
    if (!IsOnCurrentDevice(destination, bytes)) return cudaErrorInvalidValue;
    return Enqueue(stream, [=, device = current_device] {
      if (CheckStillAllocated(destination, device)) std::memset(destination, value, bytes);
    });
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return RunDeviceCall({}, [&] {
    CreateHandle(stream, {.device = current_device, .position = {}, .tails_before_capture = {}});
    state.streams.insert(*stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return RunDriverCall([&] {
    state.streams.erase(stream);
    return DestroyHandle(stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return RunDeviceCall({stream}, [&] { return WaitForPosition(stream->position); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event) {
  return RunDeviceCall({stream, event}, [&] {
    StreamPosition& position = stream->position;
    if (position.capture != event->position.capture) {
      if (position.capture) return cudaErrorStreamCaptureIsolation;
      stream->tails_before_capture = std::exchange(position.tails, {});
      position.capture = event->position.capture;
    }
    position.tails.insert(event->position.tails.begin(), event->position.tails.end());
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return RunDeviceCall({}, [&] {
    const bool timed = (flags & cudaEventDisableTiming) == 0;
    return CreateHandle(
        event, {.position = {}, .time = timed ? std::make_shared<std::optional<Clock::time_point>>() : nullptr});
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return RunDriverCall([&] { return DestroyHandle(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return RunDeviceCall({event, stream}, [&] {
    if (event->time) event->time->reset();
    if (event->time && !stream->position.capture) {
      if (const cudaError_t error = Enqueue(stream, [time = event->time] { *time = Clock::now(); })) return error;
    }
    event->position = stream->position;
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return RunDeviceCall({event}, [&] { return WaitForPosition(event->position); });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return RunDeviceCall({start, end}, [&] {
    if (!start->time || !end->time) return cudaErrorInvalidResourceHandle;
    if (!*start->time || !*end->time) return cudaErrorNotReady;
    *ms = std::chrono::duration<float, std::milli>(**end->time - **start->time).count();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return RunDeviceCall({stream}, [&] {
    if (stream->position.capture) return cudaErrorIllegalState;
    stream->tails_before_capture = std::exchange(stream->position.tails, {});
    stream->position.capture = std::make_shared<Capture>(
        Capture{stream, std::this_thread::get_id(), std::exchange(state.invalidate_next_capture, false), {}});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return RunDriverCall([&] {
    *graph = nullptr;
    if (!state.streams.contains(stream)) return cudaErrorInvalidResourceHandle;
    const auto [tails, capture] = stream->position;
    if (!capture || capture->origin != stream) return cudaErrorIllegalState;
    for (cudaStream_t member : state.streams) {
      if (member->position.capture == capture) member->position = {member->tails_before_capture, nullptr};
    }
    if (capture->invalidated) return cudaErrorStreamCaptureInvalidated;
    NodeMap unjoined = capture->nodes;
    for (auto& [id, node] : unjoined) node.work = [] {};
    RunNodes(unjoined, tails);
    return unjoined.empty() ? CreateHandle(graph, {capture->nodes}) : cudaErrorStreamCaptureUnjoined;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return RunDriverCall([&] { return DestroyHandle(graph); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return RunDeviceCall({graph}, [&] {
    ++state.counters.graph_instantiation_count;
    return CreateHandle(executable, {*graph});
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return RunDriverCall([&] { return DestroyHandle(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return RunDeviceCall({executable, stream}, [&] {
    ++state.counters.graph_launch_count;
    return Enqueue(stream, [nodes = executable->nodes] {
      NodeMap remaining = nodes;
      RunNodes(remaining, GetNodeIds(nodes));
    });
  });
}
