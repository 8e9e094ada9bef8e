// Dense stereo matching by belief propagation.
//
// For each pixel of the left view of a rectified pair, a matcher finds the disparity x_left - x_right. It minimizes the
// sum of a matching cost per pixel and a penalty for each pair of neighbors with different disparities; docs/engine.md
// describes the method. The result is bit-identical for every back end, instruction set and thread count.
//
// To start from a calibration and raw camera images, use stereobp/pipeline.h.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stereobp/history.h"
#include "stereobp/image.h"
#include "stereobp/objects.h"
#include "stereobp/params.h"
#include "stereobp/rectification.h"

namespace stereobp {

// Two views with the same size and format. They must be rectified unless `rectification` is set.
struct StereoPair {
  ImageView left;
  ImageView right;
  // The significant bits of kMono16, from 8 to 16; larger pixel values saturate. 0: the range in use is measured.
  int bit_depth = 0;
  std::optional<Rectification> rectification = {};
  const ObjectMask* objects = nullptr;  // Vehicles in the left view. Requires Params::plane_iterations > 0.

  // The size of the rectified views, and therefore of the outputs.
  [[nodiscard]] ImageSize Size() const { return rectification ? rectification->size : left.size(); }
};

// depth = focal_px_times_baseline_m / (disparity + disparity_offset_px).
struct DepthScale {
  float focal_px_times_baseline_m = 0;
  float disparity_offset_px = 0;  // The column of the right view's principal point minus that of the left view's.

  bool operator==(const DepthScale&) const = default;
};

// The caller's buffers that a match writes. Each image has the pair's Size().
struct MatchOutputs {
  MutableImageView disparity;                       // kFloat32 or kFixed16.
  std::optional<MutableImageView> confidence = {};  // kMono8. Higher is more reliable; 0 where unknown or filled.
  std::optional<MutableImageView> depth_m = {};     // kFloat32. NaN where unknown, or at or beyond infinity.
  std::optional<MutableImageView> depth_mm = {};    // kMono16. 0 where depth_m is NaN or above 65.535.
  DepthScale depth_scale = {};                      // Required for depth outputs and for depth limits in Params.
  std::optional<std::array<MutableImageView, 2>> greys = {};  // kMono8. The rectified left and right grayscale views.
  // kFloat32x3 unit vectors that face the camera. Requires Params::plane_iterations > 0 and `camera`, whose baseline is
  // not used.
  std::optional<MutableImageView> normals = {};
  RectifiedCamera camera = {};
};

struct MatchOptions {
  std::optional<int> max_threads = {};  // Limits the host threads. Unset: all of the matcher's threads.
  // Required for Params::temporal. A frame without Params::temporal clears the temporal state.
  StreamHistory* history = nullptr;
};

// The integer disparities from `min` to `min + count - 1`.
struct DisparityRange {
  int min = 0;
  int count = 0;

  bool operator==(const DisparityRange&) const = default;
};

// The solver's state after one full-resolution iteration. Energies are in the units of Params::smoothness_weight.
struct IterationReport {
  double energy = 0;                       // Of the current integer labeling, before any refinement.
  std::optional<double> lower_bound = {};  // On the energy of every labeling. Only TRW-S computes it.
  double elapsed_ms = 0;                   // Since the start of the match, excluding energy evaluation.
};

struct MatchSummary {
  DisparityRange range;                          // The range that was searched.
  std::vector<IterationReport> iterations = {};  // Empty unless Params::report_iterations is set.
  double history_kept = 0;           // The fraction of the image, from 0 to 1, that used the previous frame as a prior.
  std::optional<Params> tuned = {};  // The parameters used, if Params::self_tuning_iterations > 0.
  std::vector<FoundObject> objects = {};  // Largest first.
};

struct MemoryUse {
  size_t host_bytes = 0;
  size_t device_bytes = 0;
};

// Owns the threads and working memory for one frame at a time. The memory grows to fit the largest frame so far, after
// which a match allocates nothing. Matchers are independent of each other; use each from one thread at a time.
class Matcher {
 public:
  virtual ~Matcher() = default;

  // Returns when the outputs are written. Throws InvalidArgument before writing anything; see errors.h for the other
  // exceptions.
  virtual MatchSummary Match(const StereoPair& pair, const Params& params, const MatchOutputs& outputs,
                             const MatchOptions& options) = 0;
  MatchSummary Match(const StereoPair& pair, const Params& params, const MatchOutputs& outputs) {
    return Match(pair, params, outputs, {});
  }

  // Writes outputs.depth_m and outputs.depth_mm, where set, from outputs.disparity. This is the last stage of Match;
  // call it separately to modify the disparity first. Throws InvalidArgument.
  virtual void ComputeDepth(const MatchOutputs& outputs, const MatchOptions& options) = 0;

  // The working memory that Match would require, without allocating it or reading a pixel. Throws InvalidArgument if
  // Match would reject the pair or the parameters. Unlike the other methods, it may be called from any thread. On a
  // GPU, the `greys` output additionally requires its own size in both host and device memory.
  [[nodiscard]] virtual MemoryUse MemoryNeeded(const StereoPair& pair, const Params& params) const = 0;

  // The working memory that is currently allocated.
  [[nodiscard]] virtual MemoryUse MemoryHeld() const = 0;
  virtual void ReleaseMemory() = 0;

  // Describes the hardware, such as "AVX2, 8 threads" or "GPU 0, NVIDIA H100".
  [[nodiscard]] virtual std::string Description() const = 0;
};

// The number of cores in this process's affinity mask.
int AvailableCores();

// `threads` includes the thread that calls Match. The matcher uses the widest supported instruction set with at most
// `max_vector_bits`: 256 limits it to AVX2.
std::unique_ptr<Matcher> MakeCpuMatcher(int threads = AvailableCores(), int max_vector_bits = 512);

struct CudaDevices {
  std::vector<std::string> names;  // Indexed by device number.
  std::string why_none;            // The reason if `names` is empty: no driver, no device, or a build without CUDA.
};

CudaDevices FindCudaDevices();

// Compares the new matcher with the CPU on small frames, and throws DeviceError if the results differ or the device is
// unusable. `max_vector_bits` applies to the stages that run on the host.
std::unique_ptr<Matcher> MakeCudaMatcher(int device, int max_vector_bits = 512);

}  // namespace stereobp
