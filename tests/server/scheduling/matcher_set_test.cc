// Back end selection, with emulated GPUs that can be made to fail.
#include "server/scheduling/matcher_set.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "cuda_emulation/control.h"

namespace stereobp::test {
namespace {

using testing::HasSubstr;

std::vector<int> GetWorkerDevices(const server::MatcherSet& set) {
  std::vector<int> devices(set.worker_specs.size());
  std::ranges::transform(set.worker_specs, devices.begin(), &server::WorkerSpec::device);
  return devices;
}

TEST(MakeMatcherSet, DistributesWorkersOverGpusThatPassSelfCheck) {
  cuda_emulation::ResetEmulator({.device_count = 2});
  EXPECT_THAT(GetWorkerDevices(server::MakeMatcherSet({.worker_count = 3})), testing::ElementsAre(0, 0, 1));
  cuda_emulation::FailKernelAfter(0);
  const server::MatcherSet set = server::MakeMatcherSet({.worker_count = 2});
  EXPECT_EQ(set.backend, "cuda");
  EXPECT_THAT(GetWorkerDevices(set), testing::ElementsAre(1, 1));
  EXPECT_THAT(set.selection_reason, HasSubstr("GPU 0 is unusable"));
}

TEST(MakeMatcherSet, GpuWorkersSpinOnlyWithTwoCoresEach) {
  for (const int core_count : {1, 2}) {
    cuda_emulation::ResetEmulator();
    server::MakeMatcherSet({.backend = "cuda", .worker_count = 1, .core_count = core_count});
    unsigned flags = 0;
    ASSERT_EQ(cudaGetDeviceFlags(&flags), cudaSuccess);
    EXPECT_EQ(flags, core_count == 1 ? cudaDeviceScheduleBlockingSync : 0);
  }
}

TEST(MakeMatcherSet, AutoFallsBackToCpuAndCudaThrows) {
  cuda_emulation::ResetEmulator();
  cuda_emulation::FailKernelAfter(0);
  EXPECT_EQ(server::MakeMatcherSet({}).backend, "cpu");
  EXPECT_THAT([] { server::MakeMatcherSet({.backend = "cuda"}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("GPU 0")));
}

}  // namespace
}  // namespace stereobp::test
