// Computes disparity, depth and point clouds from camera images and their calibration.
//
// A Matcher (stereobp/matcher.h) takes a rectified pair and writes to the caller's buffers. ProcessFrame adds the
// stages around it that a real camera needs, and returns images that it allocates:
//
//   decode -> rectify -> match -> diagnose -> mask -> depth -> encode
//
// If the rows turn out to be misaligned, the frame is rectified and matched again with a corrected calibration.
//
// The server and the stereobp command also call it. For example, with two ImageViews and a Calibration:
//
//   const std::unique_ptr<Matcher> matcher = MakeCpuMatcher();
//   const FrameRequest request{.left = MakeInputImage(left), .right = MakeInputImage(right),
//                              .calibration = calibration, .outputs = {.depth_m = true}};
//   const PipelineResult result = ProcessFrame(request, PresetParams("balanced"), *matcher);
//   const ImageView depth_m = result.depth_m->view();
//
// For a sequence of frames, reuse the matcher and pass a MapCache and a DriftTracker in PipelineOptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stereobp/camera.h"
#include "stereobp/diagnostics.h"
#include "stereobp/image.h"
#include "stereobp/matcher.h"
#include "stereobp/objects.h"
#include "stereobp/params.h"

namespace stereobp {

// Selects the members of PipelineResult that are set.
struct OutputSelection {
  bool disparity = true;
  PixelFormat disparity_format = PixelFormat::kFloat32;  // Or kFixed16: the same precision in half the size.
  bool confidence = false;
  // These three need a calibration with a known length unit.
  bool depth_m = false;
  bool depth_mm = false;
  bool point_cloud = false;
  bool rectified_left = false;
  bool normals = false;  // Needs a calibration, and Params::plane_iterations above 0.
};

// A detector's segmentation of the vehicles in a frame. ObjectMask (stereobp/objects.h) defines the label values.
struct ObjectLabels {
  InputImage image = {};                   // kMono8, kMono16 or a grayscale PNG.
  std::span<const uint32_t> classes = {};  // The classes that are vehicles. Empty: those of KITTI and Cityscapes.
  uint32_t class_divisor = 0;              // 0: KITTI's 256.
  bool detect = false;  // Segments the vehicles from the disparity map instead. The other members must be unset.
};

// One stereo pair, and what to compute from it. It does not own any pixels. Members are named as in v1::MatchRequest.
struct FrameRequest {
  std::optional<InputImage> left = {};
  // Has the size and format of `left`. Without a calibration, its rows must be aligned with those of `left`.
  std::optional<InputImage> right = {};
  StereoLayout layout = StereoLayout::kSeparate;
  Calibration calibration = {};
  OutputSelection outputs = {};
  // The part of the view to return. Corresponding pixels may be outside it. Unset: the whole view.
  std::optional<PixelRegion> region = {};
  // Reduces the resolution by this factor, from 1 to 16, before matching. The result's images and disparities, and the
  // range in Params, are then in downscaled pixels. 0 is the same as 1.
  uint32_t downscale = 1;
  DiagnosticMode checks = DiagnosticMode::kEnforce;
  // Realigns the rows if the right camera has drifted in pitch, roll or scale. Has no effect with DiagnosticMode::kOff.
  bool correct_drift = true;
  // Rectifies an unrectified pair from its own content, with any `checks`. Requires an empty `calibration`. The
  // disparities then have an unknown offset. The left view is resampled only if the right view alone cannot be aligned.
  bool auto_rectify = false;

  // The next two have the size of one view, and are aligned with the unrectified image of the camera on the left.

  // kMono8 or an 8-bit grayscale PNG. The result is unknown where the mask is not 0.
  std::optional<InputImage> ignore_mask = {};
  // Needs a calibration with a known length unit, and Params::plane_iterations above 0.
  std::optional<ObjectLabels> objects = {};
};

// The pixels with a known depth, in row-major order.
struct PointCloud {
  // As in a binary PLY file: x, y and z in meters as little-endian float32, then one byte each of red, green and blue.
  static constexpr size_t kBytesPerPoint = 15;

  std::string data = {};

  [[nodiscard]] size_t point_count() const { return data.size() / kBytesPerPoint; }
};

// All images have the same size and packed rows, and describe the rectified left view.
struct PipelineResult {
  std::optional<Image> disparity = {};   // x_left - x_right in pixels, in OutputSelection::disparity_format.
  std::optional<Image> confidence = {};  // kMono8. Higher is more reliable; 0 where unknown or filled in.
  std::optional<Image> depth_m = {};     // kFloat32. NaN where unknown, or at or beyond infinity.
  std::optional<Image> depth_mm = {};    // kMono16. 0 where depth_m would be NaN, and above 65535 mm.
  // kRgb8 for color input, otherwise kMono8. Black where a pixel maps to outside the raw image.
  std::optional<Image> rectified_left = {};
  std::optional<Image> normals = {};  // kFloat32x3, unit length, facing the camera. NaN where unknown or on no plane.
  std::optional<PointCloud> point_cloud = {};

  MatchSummary summary = {};
  std::vector<Diagnostic> diagnostics = {};  // Empty if no fault was detected.
  std::optional<Geometry> geometry = {};     // Set if the request has a calibration, a region or a downscale above 1.
  std::optional<Drift> drift = {};           // Unset if the views were not inspected, or have too few matches.
  // Set if the request has a calibration and its drift was corrected: a calibration for the same input that needs no
  // correction. It has the request's form, except that rectified input gets `left` and `right` too.
  std::optional<Calibration> corrected_calibration = {};
};

// Recycles the pixel buffers of results, which saves zeroing and page-faulting new memory for every frame. Pass it in
// PipelineOptions::buffer_pool, and Release each buffer of a result (Image::ReleaseStorage) after use.
// Thread-safe.
class BufferPool {
 public:
  // Idle buffers occupy at most `max_bytes`; the least recently released buffer is evicted first.
  explicit BufferPool(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Returns a buffer of exactly `size_bytes`, with unspecified contents.
  std::string Acquire(size_t size_bytes);
  void Release(std::string buffer);

 private:
  const size_t max_bytes_;
  std::mutex mutex_;
  std::deque<std::string> idle_buffers_;  // Most recently released first, as it is the most likely to be in cache.
  size_t idle_bytes_ = 0;
};

// Resources that outlive a frame. None of them is owned.
struct PipelineOptions {
  MatchOptions match = {};
  BufferPool* buffer_pool = nullptr;      // Null: the result's buffers are allocated on the heap.
  MapCache* map_cache = nullptr;          // Null: every raw frame builds its own rectification maps.
  std::span<const Shape> shapes = {};     // As in ObjectMask::shapes.
  DriftTracker* drift_tracker = nullptr;  // Null: every frame estimates its drift anew.
};

// Runs every stage on one frame. If Params::num_disparities is unset and Params::min_disparity is 0, the range starts
// at the calibration's disparity of infinity where that is negative. Throws InvalidArgument, naming the field and its
// value, for an invalid request or a corrupt image file, and any exception of Matcher::Match.
PipelineResult ProcessFrame(const FrameRequest& request, const Params& params, Matcher& matcher,
                            const PipelineOptions& options = {});

// The resources that a frame needs, for admission control and scheduling.
struct FrameCost {
  uint64_t pixel_count = 0;  // Of one input view.
  int matched_width = 0;     // After downscaling.
  uint64_t work = 0;         // Pixels x disparities x iterations; roughly proportional to the processing time.
  MemoryUse working_memory = {};
  size_t output_bytes = 0;   // An upper bound on the result's images and point cloud.
  size_t history_bytes = 0;  // Held by the StreamHistory between frames; 0 unless Params::temporal is set.
};

// Validates a request as ProcessFrame does, and returns its cost, without decoding a pixel or allocating an image.
// Throws InvalidArgument. May be called while another thread uses `matcher`.
FrameCost EstimateFrameCost(const FrameRequest& request, const Params& params, const Matcher& matcher);

// Makes OpenCV, which the pipeline uses, run on the calling thread, so that its threads do not compete with those of
// the matchers. The setting is process-wide, so only an application's main() should call this.
void DisableOpenCvThreads();

}  // namespace stereobp
