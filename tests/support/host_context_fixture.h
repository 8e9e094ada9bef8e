// Provides a HostContext for testing a host stage without a back end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "engine/core/host_context.h"

namespace stereobp::test {

// Owns the threads and the scratch memory. The scratch has only the requested size, rounded up to a cache line, and is
// filled with a nonzero pattern to expose reads of uninitialized memory.
class HostContextFixture {
 public:
  explicit HostContextFixture(size_t scratch_bytes, int thread_count = 1, SimdTarget simd_target = SelectSimdTarget())
      : scratch_((scratch_bytes + sizeof(CacheLine) - 1) / sizeof(CacheLine)),
        pool_(thread_count),
        region_(pool_, thread_count),
        context_{region_, thread_count, reinterpret_cast<std::byte*>(scratch_.data()), simd_target} {}

  [[nodiscard]] const HostContext& context() const { return context_; }

 private:
  struct alignas(64) CacheLine {
    CacheLine() { std::ranges::fill(bytes, std::byte{0xF7}); }
    std::byte bytes[64];
  };

  std::vector<CacheLine> scratch_;
  ThreadPool pool_;
  ParallelRegion region_;
  HostContext context_;
};

}  // namespace stereobp::test
