#include "tests/support/cuda_emulation/executor.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/detail/fcontext.hpp>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <deque>
#include <numeric>
#include <vector>

namespace cuda_emulation {
namespace {

// boost::context::fiber cannot be abandoned without stack unwinding, and needs two context switches per thread switch.
namespace context = boost::context::detail;
using internal::Collective;

constexpr size_t kStackBytes = 128 * 1024;

struct Thread {
  context::fcontext_t context = nullptr;
  uint3 index{};
  // Arguments and result of the collective in which the thread waits.
  Collective operation{};
  unsigned mask = 0;
  int source_lane = 0;
  uint64_t value = 0;
  uint64_t result = 0;
};

struct Warp {
  unsigned ready = 0;    // Bit i: lane lane_order_[i] is runnable.
  unsigned waiting = 0;  // Bit i: lane i waits in a collective.
};

struct SharedObject {
  const void* key;
  std::unique_ptr<GuardedBlock> block;
};

template <class Visitor>
void ForEachLane(unsigned mask, const Visitor& visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

uint3 UnflattenIndex(size_t flat_index, dim3 size) {
  return {static_cast<unsigned>(flat_index % size.x), static_cast<unsigned>(flat_index / size.x % size.y),
          static_cast<unsigned>(flat_index / size.x / size.y)};
}

class Executor {
 public:
  Executor(const Kernel& kernel, const Heap& heap, RandomEngine& random, TrafficCounter* traffic)
      : kernel_(kernel), heap_(heap), random_(random), traffic_(traffic) {
    gridDim = kernel.config.gridDim;
    blockDim = kernel.config.blockDim;
    threads_.resize(size_t{blockDim.x} * blockDim.y * blockDim.z);
    warps_.resize((threads_.size() + warpSize - 1) / warpSize);
    warp_order_.resize(warps_.size());
    std::iota(warp_order_.begin(), warp_order_.end(), 0);
    std::iota(lane_order_.begin(), lane_order_.end(), 0);
    AllocateSharedMemory(nullptr, kernel.config.dynamicSmemBytes);

    static std::deque<GuardedBlock> stacks;
    while (stacks.size() < threads_.size()) stacks.emplace_back(kStackBytes, 64);
    for (size_t i = 0; i < threads_.size(); ++i) {
#ifdef __SANITIZE_ADDRESS__
      ASAN_UNPOISON_MEMORY_REGION(stacks[i].data(), kStackBytes);  // The previous kernel's fibers never returned.
#endif
      const size_t bytes = kStackBytes - i % 16 * 256;  // Spreads the stack tops over cache sets.
      threads_[i].context = context::make_fcontext(stacks[i].data() + bytes, bytes, RunThread);
      threads_[i].index = UnflattenIndex(i, blockDim);
    }
  }

  static inline Executor* running = nullptr;

  Fault Run() {
    std::vector<size_t> blocks(size_t{gridDim.x} * gridDim.y * gridDim.z);
    std::iota(blocks.begin(), blocks.end(), 0);
    std::ranges::shuffle(blocks, random_);
    for (size_t block : blocks) {
      blockIdx = UnflattenIndex(block, gridDim);
      for (const SharedObject& object : shared_) object.block->Poison(random_);
      unfinished_thread_count_ = threads_.size();
      WakeAllThreads();
      SwitchTo(SelectNextThread());
      if (fault_.error != cudaSuccess) return fault_;
      if (!std::ranges::all_of(shared_, [](const SharedObject& object) { return object.block->AreCanariesIntact(); })) {
        return {cudaErrorIllegalAddress, "a kernel wrote out of bounds of its shared memory"};
      }
      if (traffic_ != nullptr) traffic_->EndBlock();
    }
    if (!heap_.AreCanariesIntact()) return {cudaErrorIllegalAddress, "a kernel wrote out of bounds of an allocation"};
    return {};
  }

  uint64_t RunCollective(Collective operation, unsigned mask, uint64_t value, int source_lane) {
    Thread& self = *current_;
    const int lane = GetFlatThreadIndex() % warpSize;
    if ((mask >> lane & 1) == 0) AbortKernel(cudaErrorIllegalInstruction, "mask %08x excludes the calling lane", mask);
    self.operation = operation;
    self.mask = mask;
    self.value = value;
    self.source_lane = source_lane;
    Warp& warp = warps_[GetFlatThreadIndex() / warpSize];
    warp.waiting |= 1U << lane;
    if ((warp.waiting & mask) == mask) TryCompleteCollective(warp, &self - lane, operation, mask);
    SwitchTo(SelectNextThread());
    return self.result;
  }

  void YieldToOtherLanes() {
    Warp& warp = warps_[GetFlatThreadIndex() / warpSize];
    if (warp.ready == 0) return;
    Thread* next = SelectNextThread();
    warp.ready |= 1U << lane_order_index_[GetFlatThreadIndex() % warpSize];
    SwitchTo(next);
  }

  void WaitAtBarrier(const char* file, int line) {
    if (barrier_arrival_count_ > 0 && (line != barrier_line_ || std::strcmp(file, barrier_file_) != 0)) {
      AbortKernel(cudaErrorLaunchFailure, "threads wait at different barriers, %s:%d and %s:%d", barrier_file_,
                  barrier_line_, file, line);
    }
    barrier_file_ = file;
    barrier_line_ = line;
    if (++barrier_arrival_count_ == threads_.size()) WakeAllThreads();
    SwitchTo(SelectNextThread());
  }

  // The dynamic shared memory has the null key.
  void* GetSharedMemory(const void* key, size_t bytes) {
    for (const SharedObject& object : shared_) {
      if (object.key == key) return object.block->data();
    }
    AllocateSharedMemory(key, bytes);
    if (shared_bytes_ > kernel_.shared_limit_bytes) {
      AbortKernel(cudaErrorInvalidValue, "%zu bytes of shared memory exceed the kernel's limit of %zu", shared_bytes_,
                  kernel_.shared_limit_bytes);
    }
    return shared_.back().block->data();
  }

  void CheckAccess(const void* base, size_t extent, ptrdiff_t offset, size_t bytes, size_t alignment,
                   void* return_address) {
    if (offset < 0 || offset + bytes > extent) {
      AbortKernel(cudaErrorIllegalAddress, "%zu bytes at offset %td are outside a span of %zu", bytes, offset, extent);
    }
    const char* address = static_cast<const char*>(base) + offset;
    if ((reinterpret_cast<uintptr_t>(address) & (alignment - 1)) != 0) {
      AbortKernel(cudaErrorMisalignedAddress, "%zu bytes at offset %td are misaligned", bytes, offset);
    }
    for (const SharedObject& object : shared_) {
      if (object.block->Contains(address, bytes)) return;
    }
    const Allocation* allocation = heap_.Find(address, bytes);
    if (allocation == nullptr || (allocation->device != kernel_.device && allocation->device != kPinned)) {
      AbortKernel(cudaErrorIllegalAddress, "%zu bytes at offset %td are not in this device's memory", bytes, offset);
    }
    if (traffic_ != nullptr) traffic_->RecordAccess(GetFlatThreadIndex(), return_address, address, bytes);
  }

  [[nodiscard]] int compute_capability() const { return kernel_.compute_capability; }
  [[nodiscard]] int GetFlatThreadIndex() const { return static_cast<int>(current_ - threads_.data()); }

  // Records the fault and never returns. The fibers are abandoned without unwinding, so their frames must not own
  // memory.
  // NOLINTNEXTLINE(*-variadic-functions)
  [[gnu::format(printf, 3, 4)]] void AbortKernel(cudaError_t error, const char* format, ...) {
    char text[512];
    const int length = std::snprintf(text, sizeof text, "block (%u, %u, %u), thread (%u, %u, %u): ", blockIdx.x,
                                     blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text + length, sizeof text - length, format, arguments);
    va_end(arguments);
    fault_ = {error, text};
    SwitchTo(&host_);
  }

 private:
  // Fiber entry point. A fiber executes the same thread index in every block.
  static void RunThread(context::transfer_t from) {
    static_cast<Thread*>(from.data)->context = from.fctx;
    Executor& self = *running;
    while (true) {
      self.kernel_.thread_body();
      --self.unfinished_thread_count_;
      self.SwitchTo(self.SelectNextThread());
    }
  }

  void SwitchTo(Thread* next) {
    Thread* self = current_;
    if (next == self) return;
    current_ = next;
    threadIdx = next->index;
    const context::transfer_t from = context::jump_fcontext(next->context, self);
    static_cast<Thread*>(from.data)->context = from.fctx;
  }

  // Each warp runs until it blocks before the next one starts, which is the worst case for a missing barrier.
  Thread* SelectNextThread() {
    for (; warp_order_index_ < warps_.size(); ++warp_order_index_) {
      const int warp = warp_order_[warp_order_index_];
      unsigned& ready = warps_[warp].ready;
      if (ready == 0) continue;
      const int order_index = std::countr_zero(ready);
      ready &= ready - 1;
      return &threads_[warp * warpSize + lane_order_[order_index]];
    }
    if (unfinished_thread_count_ == 0) return &host_;
    for (size_t warp = 0; warp < warps_.size(); ++warp) {
      if (warps_[warp].waiting == 0) continue;
      const size_t first = warp * warpSize + std::countr_zero(warps_[warp].waiting);
      AbortKernel(cudaErrorLaunchFailure, "warp %zu diverged: not all lanes of mask %08x reach the same collective",
                  warp, threads_[first].mask);
    }
    AbortKernel(cudaErrorLaunchFailure, "only %zu of %zu threads reach the barrier at %s:%d", barrier_arrival_count_,
                threads_.size(), barrier_file_, barrier_line_);
    return &host_;
  }

  void WakeAllThreads() {
    barrier_arrival_count_ = 0;
    warp_order_index_ = 0;
    std::ranges::shuffle(warp_order_, random_);
    std::ranges::shuffle(lane_order_, random_);
    for (int order_index = 0; order_index < warpSize; ++order_index) {
      lane_order_index_[lane_order_[order_index]] = order_index;
    }
    for (Warp& warp : warps_) warp.ready = ~0U;
    if (const size_t lanes = threads_.size() % warpSize; lanes != 0) {
      warps_.back().ready = ConvertToReadyMask((1U << lanes) - 1);
    }
  }

  // Reorders a mask with one bit per lane into the bit order of Warp::ready.
  [[nodiscard]] unsigned ConvertToReadyMask(unsigned lanes) const {
    if (lanes == ~0U) return lanes;
    unsigned ready_mask = 0;
    ForEachLane(lanes, [&](int lane) { ready_mask |= 1U << lane_order_index_[lane]; });
    return ready_mask;
  }

  // Does nothing while some lanes of `mask` wait in a different collective; they may reach this one later.
  void TryCompleteCollective(Warp& warp, Thread* lanes, Collective operation, unsigned mask) {
    bool is_converged = true;
    ForEachLane(mask,
                [&](int lane) { is_converged &= lanes[lane].mask == mask && lanes[lane].operation == operation; });
    if (!is_converged) return;
    if (operation == Collective::kShuffle) {
      ForEachLane(mask, [&](int lane) {
        const int source = lanes[lane].source_lane;
        if ((mask >> source & 1) == 0) {
          AbortKernel(cudaErrorIllegalInstruction, "lane %d reads lane %d, outside mask %08x", lane, source, mask);
        }
        lanes[lane].result = lanes[source].value;
      });
    } else {
      const int64_t result = ReduceLanes(lanes, operation, mask);
      ForEachLane(mask, [&](int lane) { lanes[lane].result = result; });
    }
    warp.waiting &= ~mask;
    warp.ready |= ConvertToReadyMask(mask);
  }

  int64_t ReduceLanes(const Thread* lanes, Collective operation, unsigned mask) {
    if (operation >= Collective::kMin && compute_capability() < 80) {
      AbortKernel(cudaErrorIllegalInstruction, "warp reductions require compute capability 8.0, but the device has %d",
                  compute_capability());
    }
    int64_t result = operation == Collective::kMin ? INT64_MAX : operation == Collective::kMax ? INT64_MIN : 0;
    ForEachLane(mask, [&](int lane) {
      const auto value = static_cast<int64_t>(lanes[lane].value);
      if (operation == Collective::kBallot) result |= value << lane;
      if (operation == Collective::kMin) result = std::min(result, value);
      if (operation == Collective::kMax) result = std::max(result, value);
      if (operation == Collective::kAdd) result += value;
      if (operation == Collective::kOr) result |= value;
    });
    return result;
  }

  void AllocateSharedMemory(const void* key, size_t bytes) {
    shared_.push_back({key, std::make_unique<GuardedBlock>(bytes, 16)});
    shared_.back().block->Poison(random_);
    shared_bytes_ += bytes;
  }

  const Kernel& kernel_;
  const Heap& heap_;
  RandomEngine& random_;
  TrafficCounter* traffic_;

  Thread host_;
  Thread* current_ = &host_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::vector<int> warp_order_;
  size_t warp_order_index_ = 0;
  std::array<int, warpSize> lane_order_{};
  std::array<int, warpSize> lane_order_index_{};
  size_t unfinished_thread_count_ = 0;

  size_t barrier_arrival_count_ = 0;
  const char* barrier_file_ = "";
  int barrier_line_ = 0;

  std::vector<SharedObject> shared_;
  size_t shared_bytes_ = 0;
  Fault fault_;
};

}  // namespace

Fault ExecuteKernel(const Kernel& kernel, const Heap& heap, RandomEngine& random, TrafficCounter* traffic) {
  Executor executor(kernel, heap, random, traffic);
  Executor::running = &executor;
  Fault fault = executor.Run();
  Executor::running = nullptr;
  return fault;
}

int GetComputeCapability() { return Executor::running->compute_capability(); }

void* GetDynamicSharedMemory() { return Executor::running->GetSharedMemory(nullptr, 0); }

void CheckAccess(const void* base, size_t extent, ptrdiff_t offset, size_t bytes, size_t alignment) {
  Executor::running->CheckAccess(base, extent, offset, bytes, alignment, __builtin_return_address(0));
}

namespace internal {

uint64_t RunCollective(Collective operation, unsigned mask, uint64_t value, int source_lane) {
  return Executor::running->RunCollective(operation, mask, value, source_lane);
}

void WaitAtBarrier(const char* file, int line) { Executor::running->WaitAtBarrier(file, line); }

void YieldToOtherLanes() { Executor::running->YieldToOtherLanes(); }

void* GetStaticSharedMemory(const void* key, size_t bytes) { return Executor::running->GetSharedMemory(key, bytes); }

int GetSegmentStart(int width) {
  if (width <= 0 || width > warpSize || (width & (width - 1)) != 0) {
    Executor::running->AbortKernel(cudaErrorIllegalInstruction, "shuffle width %d is not a power of two up to 32",
                                   width);
  }
  return Executor::running->GetFlatThreadIndex() % warpSize & -width;
}

}  // namespace internal
}  // namespace cuda_emulation

void __trap() { cuda_emulation::Executor::running->AbortKernel(cudaErrorLaunchFailure, "the kernel trapped"); }
