// GPU features beyond MakeCudaMatcher: matching images that are already in device memory, and the way in which host
// threads wait for a GPU. This header does not require the CUDA toolkit.
#pragma once

#include <memory>
#include <optional>

#include "stereobp/matcher.h"

struct CUstream_st;  // NOLINT(readability-identifier-naming): cudaStream_t is a pointer to this type.

namespace stereobp {

// The caller's buffers in device memory that a match writes. Each image has the pair's Size().
struct DeviceOutputs {
  MutableImageView disparity;                       // kFloat32 or kFixed16.
  std::optional<MutableImageView> confidence = {};  // kMono8.
};

// Matches pairs in device memory asynchronously, with the same results as Matcher::Match. Use it from one thread at a
// time. Its frames run in the order of the calls, even on different streams; to overlap frames, use several matchers.
// The destructor waits for the enqueued frames.
class DeviceMatcher {
 public:
  virtual ~DeviceMatcher() = default;

  // Enqueues a match after the work that is already in `stream`, and returns the range that it searches. Work that is
  // enqueued in `stream` later sees the outputs. The views and the outputs must be device memory of the matcher's GPU,
  // and must stay allocated until the match has run. `stream` must not be in a graph capture.
  //
  // The call does not wait for the GPU, unless the sizes, formats, rectification maps or parameters differ from those
  // of the previous call. It makes the matcher's GPU the calling thread's current device.
  //
  // Throws InvalidArgument, before enqueuing anything, if the frame requires a stage that runs on the host; docs/gpu.md
  // lists them. A failure of the GPU is reported by the stream, and by a later call as DeviceError.
  virtual DisparityRange EnqueueMatch(const StereoPair& pair, const Params& params, const DeviceOutputs& outputs,
                                      CUstream_st* stream) = 0;
};

// Runs the same self-check as MakeCudaMatcher, and throws DeviceError if it fails.
std::unique_ptr<DeviceMatcher> MakeDeviceMatcher(int device);

// Makes every thread of the process sleep while it waits for `device`. By default it spins, which has lower latency
// but occupies a core. Makes `device` the calling thread's current device. Throws DeviceError if it is unusable.
void EnableBlockingCudaSync(int device);

}  // namespace stereobp
