#include "tests/server/scheduling/fake_matcher.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "stereobp/errors.h"
#include "stereobp/progress.h"

namespace stereobp::test {
namespace {

class FakeMatcher : public Matcher {
 public:
  explicit FakeMatcher(FakeMatcherState& state) : state_(state) {}

  MatchSummary Match(const StereoPair& pair, const Params& params, const MatchOutputs& outputs,
                     const MatchOptions& /*options*/) override {
    ++state_.started_count;
    SetAllocatedBytes(std::max(allocated_bytes_, MemoryNeeded(pair, params).host_bytes));
    std::array<uint8_t, 3> pixels{};
    std::memcpy(pixels.data(), pair.left.data, std::min(pixels.size(), pair.left.RowBytes()));
    std::this_thread::sleep_for(std::chrono::milliseconds(pixels[1]));
    const auto action = static_cast<FakeAction>(pixels[0]);
    while ((action == FakeAction::kBlock || action == FakeAction::kRunWithProgress) && !state_.is_unblocked) {
      if (action == FakeAction::kRunWithProgress) ReportProgress();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (action == FakeAction::kOutOfDeviceMemory) throw DeviceOutOfMemory("out of device memory");
    if (action == FakeAction::kDeviceError) throw DeviceError("an illegal memory access");
    if (action == FakeAction::kLogicError) throw std::logic_error("an injected logic error");
    for (const MutableImageView& image : {outputs.disparity, outputs.confidence.value_or(outputs.disparity)}) {
      std::memset(image.data, pixels[2], image.RowBytes() * image.height);
    }
    return {{params.min_disparity, params.num_disparities.value_or(0)}};
  }

  // Leaves the depth outputs unwritten; no test reads them.
  void ComputeDepth(const MatchOutputs& /*outputs*/, const MatchOptions& /*options*/) override {}

  MemoryUse MemoryNeeded(const StereoPair& pair, const Params& /*params*/) const override {
    const size_t bytes = kFakeBytesPerPixel * pair.left.width * pair.left.height;
    return {bytes, bytes};
  }

  MemoryUse MemoryHeld() const override { return {allocated_bytes_, allocated_bytes_}; }
  void ReleaseMemory() override {
    while (state_.is_release_blocked) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    SetAllocatedBytes(0);
  }
  std::string Description() const override { return "fake"; }

 private:
  void SetAllocatedBytes(size_t bytes) {
    state_.allocated_bytes += bytes - allocated_bytes_;
    allocated_bytes_ = bytes;
  }

  FakeMatcherState& state_;
  size_t allocated_bytes_ = 0;
};

}  // namespace

server::MatcherSet MakeFakeMatcherSet(int worker_count, FakeMatcherState& state) {
  server::MatcherSet set;
  set.backend = "fake";
  set.core_count = worker_count;
  for (int i = 0; i < worker_count; ++i) set.matchers.push_back(std::make_unique<FakeMatcher>(state));
  set.worker_specs.resize(worker_count);
  return set;
}

}  // namespace stereobp::test
