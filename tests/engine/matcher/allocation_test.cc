// After its first frame, a matcher allocates no memory. This file replaces the global operator new, so it is a separate
// executable.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "stereobp/matcher.h"
#include "stereobp/synthetic.h"

namespace {
std::atomic<int> allocation_count = 0;
std::atomic<size_t> allocated_bytes = 0;
}  // namespace

[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocation_count;
  allocated_bytes += bytes;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace stereobp {
namespace {

TEST(MatcherAllocation, NoneAfterFirstFrameForEveryPreset) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 200, .height = 120, .range = {0, 32}});
  std::vector<float> disparity(scene.left.size());
  const MatchOutputs outputs{{disparity.data(), scene.width, scene.height, 0, PixelFormat::kFloat32}};
  const auto matcher = MakeCpuMatcher(3);
  ASSERT_GT(allocation_count, 0);
  for (const Preset& preset : Presets()) {
    matcher->Match(scene.Pair(), preset.params, outputs);
    const int initial_count = allocation_count;
    const size_t initial_bytes = matcher->MemoryHeld().host_bytes;
    for (const int thread_count : {1, 2, 3})
      matcher->Match(scene.Pair(), preset.params, outputs, {.max_threads = thread_count});
    EXPECT_EQ(allocation_count, initial_count) << preset.name;
    EXPECT_EQ(matcher->MemoryHeld().host_bytes, initial_bytes) << preset.name;
  }
}

TEST(MatcherAllocation, NoneAfterFirstFrameOfTemporalStream) {
  const SyntheticScene scene = RenderSyntheticScene({.width = 200, .height = 120, .range = {0, 32}});
  std::vector<float> disparity(scene.left.size());
  const auto matcher = MakeCpuMatcher(2);
  StreamHistory history;
  const auto match_frame = [&] {
    matcher->Match(scene.Pair(), {.temporal = true},
                   {{disparity.data(), scene.width, scene.height, 0, PixelFormat::kFloat32}}, {.history = &history});
  };
  match_frame();
  const int initial_count = allocation_count;
  match_frame();
  EXPECT_EQ(allocation_count, initial_count);

  history.Reset();
  allocated_bytes = 0;
  match_frame();
  EXPECT_EQ(allocated_bytes, StreamHistory::BytesFor({scene.width, scene.height}, {.temporal = true}));
}

}  // namespace
}  // namespace stereobp
