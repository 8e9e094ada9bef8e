// A session on the real CUDA back end, with an emulated GPU that can be made to fail.
#include <gmock/gmock.h>

#include "cuda_emulation/control.h"
#include "tests/server/session/fake_call.h"
#include "tests/server/session/fake_frames.h"
#include "tests/support/wait_until.h"

namespace stereobp::test {
namespace {

TEST(EmulatedGpu, OutOfMemoryFailsOneFrameAndStickyErrorStopsPool) {
  cuda_emulation::ResetEmulator();
  server::SessionManager session_manager(server::MakeMatcherSet({.backend = "cuda", .worker_count = 1}), {},
                                         server::Seconds(600));
  FakeCall call(session_manager);
  const auto get_status_code = [&](uint32_t side_px) {
    v1::MatchRequest request = MakeFakeRequest(1, {.side_px = side_px});
    request.mutable_params()->set_num_disparities(8);
    call.SendRequest(request);
    return static_cast<transport::StatusCode>(call.ReceiveResponse().status().code());
  };
  cuda_emulation::FailAllocationAfter(0);
  EXPECT_EQ(get_status_code(600), transport::StatusCode::kResourceExhausted);
  EXPECT_EQ(get_status_code(16), transport::StatusCode::kOk);
  cuda_emulation::FailKernelAfter(0);
  EXPECT_EQ(get_status_code(16), transport::StatusCode::kUnavailable);
  EXPECT_EQ(call.WaitForFinalStatus().code(), static_cast<int>(transport::StatusCode::kUnavailable));
  EXPECT_TRUE(WaitUntil([&] { return session_manager.context().worker_pool.GetStopReason().has_value(); }));
}

}  // namespace
}  // namespace stereobp::test
