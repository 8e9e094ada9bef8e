// Describes what a stereo camera provides: images in the camera's own pixel format, and the calibration that is needed
// to rectify them and to convert disparity to depth.
//
// These structs mirror the messages of proto/stereobp/v1. Fill in a Calibration directly, or read it from files with
// stereobp/calibration_files.h. The structs hold unvalidated input: EstimateFrameCost and ProcessFrame
// (stereobp/pipeline.h) validate them.
//
// Conventions, as in OpenCV and ROS: x points right, y down and z forward; the center of the top-left pixel is (0, 0);
// matrices are row-major; and a_from_b transforms the coordinates of a point from b to a.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "stereobp/image.h"
#include "stereobp/rectification.h"

namespace stereobp {

// ---- Input images

// The encoding of an InputImage. Two-byte samples are little-endian. The numeric values are those of v1::PixelFormat.
enum class InputFormat : uint8_t {
  kMono8 = 1,
  kMono16,
  kBgr8,
  kRgb8,
  kBgra8,  // The alpha channel is ignored.
  kRgba8,
  kYuyv,  // Y0 U Y1 V per two pixels (YUY2), in BT.601 video range. The width must be even.
  kUyvy,  // U Y0 V Y1 per two pixels, likewise.
  kNv12,  // `height` rows of Y, then height / 2 rows of U V pairs, with one stride. Width and height must be even.
  // Bayer mosaics, named by their top-left 2x2 pixels as in ROS and V4L2.
  kBayerRggb8,
  kBayerBggr8,
  kBayerGbrg8,
  kBayerGrbg8,
  kBayerRggb16,
  kBayerBggr16,
  kBayerGbrg16,
  kBayerGrbg16,
  // `data` holds a whole file. `width` and `height` must be 0 or equal to the file's, and `stride_bytes` must be 0.
  kPng,
  kJpeg,
};

// An image as a camera or a file provides it. It does not own `data`.
struct InputImage {
  std::string_view data = {};  // The rows, top row first. The padding after the last row is optional.
  uint32_t width = 0;
  uint32_t height = 0;
  size_t stride_bytes = 0;  // 0: rows are packed.
  InputFormat format = InputFormat::kMono8;
  // The number of significant low bits in a two-byte sample, from 8 to 16; larger sample values saturate to white.
  // 0: the range of values in use is measured for each frame.
  uint32_t bit_depth = 0;
};

// Refers to the pixels of `view` without copying them. Throws InvalidArgument for an invalid size, for null data, and
// for a format other than kMono8, kMono16, kBgr8 and kRgb8.
InputImage MakeInputImage(const ImageView& view);

// How the two views of a frame are stored in its input images.
enum class StereoLayout : uint8_t {
  kSeparate,      // In `left` and `right`.
  kSideBySide,    // Both in `left`, with the left view in the left half. `right` is unset.
  kTopAndBottom,  // Both in `left`, with the left view in the top half. `right` is unset.
};

// A rectangle of the rectified left view, at full resolution.
struct PixelRegion {
  uint32_t x_px = 0;
  uint32_t y_px = 0;
  uint32_t width_px = 0;   // At least 1.
  uint32_t height_px = 0;  // At least 1.
};

// ---- Calibration

// A pinhole projection: the point (x, y, 1) projects to (fx_px * x + cx_px, fy_px * y + cy_px).
struct Intrinsics {
  double fx_px = 0;  // Horizontal focal length.
  double fy_px = 0;  // Vertical focal length.
  double cx_px = 0;  // Column of the principal point.
  double cy_px = 0;  // Row of the principal point.

  bool operator==(const Intrinsics&) const = default;
};

// The meaning of RawCamera::distortion.
enum class LensModel : uint8_t {
  // OpenCV's k1, k2, p1, p2 (radial-tangential), then optionally k3 (plumb bob), k4 to k6 (rational), s1 to s4 (thin
  // prism) and the two sensor tilts: 0, 4, 5, 8, 12 or 14 coefficients.
  kPinhole,
  // Equidistant fisheye (Kannala-Brandt), k1 to k4: 0 or 4 coefficients.
  kFisheye,
};

// A camera whose images are not rectified.
struct RawCamera {
  Intrinsics intrinsics = {};  // Of the input images.
  LensModel lens_model = LensModel::kPinhole;
  std::vector<double> distortion = {};  // See LensModel. Empty: no distortion.
  // Only with Calibration::rectified: the 3x3 rotation that ROS calls R and KITTI calls R_rect. Empty: the identity.
  std::vector<double> rectified_from_camera = {};

  bool operator==(const RawCamera&) const = default;
};

// A rigid transform: p' = rotation * p + translation_m.
struct Pose {
  std::vector<double> rotation = {};  // 3x3. Empty: the identity.
  // x, y and z. For Calibration::right_from_left this is OpenCV's T, whose x is approximately minus the baseline.
  std::vector<double> translation_m = {};

  bool operator==(const Pose&) const = default;
};

// Two ideal cameras with aligned rows. Depth is focal_px * baseline_m / (disparity + right_cx_px - left_cx_px).
struct RectifiedRig {
  double focal_px = 0;    // Horizontal focal length of both views.
  double baseline_m = 0;  // Offset along x from the first camera to the second; negative if the second is on the left.
  std::optional<double> left_cx_px = {};   // Column of the first view's principal point. Unset: the image center.
  std::optional<double> right_cx_px = {};  // Column of the second view's principal point. Unset: left_cx_px.
  std::optional<double> cy_px = {};        // Row of both principal points. Unset: the image center.
  std::optional<double> focal_y_px = {};   // Vertical focal length of both views. Unset: focal_px.

  bool operator==(const RectifiedRig&) const = default;
};

// A stereo rig, in one of three forms:
//   rectified                        the input is already rectified
//   left, right and right_from_left  the input is raw, and the pipeline computes the rectification
//   left, right and rectified        the input is raw, and the pipeline applies the given rectification
// If none of these four fields is set, there is no calibration.
//
// If the second camera is on the left, the pipeline exchanges the views; see Geometry::views_exchanged.
struct Calibration {
  // The size of one view. Input of any other size is rejected. If both are 0 the size is unknown, and input is rejected
  // only if the principal point is far from the image center.
  uint32_t width_px = 0;
  uint32_t height_px = 0;
  std::optional<RawCamera> left = {};        // The camera of the left input image.
  std::optional<RawCamera> right = {};       // The camera of the right input image.
  std::optional<Pose> right_from_left = {};  // Mutually exclusive with `rectified`.
  std::optional<RectifiedRig> rectified = {};
  // The lengths are in an unknown unit instead of meters. The views are still rectified, but a request for depth, a
  // point cloud or objects is rejected.
  bool length_unit_unknown = false;

  bool operator==(const Calibration&) const = default;
};

// The projection of a result's images, which all have the same size, and their position in the rectified left view.
//
// The center of result pixel (x, y) is at column region_x_px + (x + 0.5) * downscale - 0.5, and likewise for the row,
// of the whole rectified left view at full resolution.
struct Geometry {
  std::optional<Intrinsics> intrinsics = {};  // After cropping and downscaling. Unset without a calibration.
  // Depth is intrinsics->fx_px * baseline_m / (disparity + disparity_offset_px). 0 without a calibration, or if its
  // length unit is unknown; otherwise positive.
  double baseline_m = 0;
  double disparity_offset_px = 0;  // The right view's cx_px minus the left view's; Middlebury's doffs.
  // The 3x3 rotation from the left camera's coordinates to those of the depth images and the point cloud. Empty if the
  // input was already rectified.
  std::vector<double> rectified_from_camera = {};
  // The calibration's second camera is on the left, so the result describes the right input image.
  bool views_exchanged = false;
  int region_x_px = 0;  // The first column of the region.
  int region_y_px = 0;  // The first row of the region.
  int downscale = 1;
};

// ---- Drift

// How the right view is misaligned with the left, relative to the calibration or, without one, to a rectified pair.
// Lengths are in pixels of the full-resolution rectified views.
struct Drift {
  // Positive if the scene is lower in the right view. Without a calibration, the focal length is taken to be the width.
  double pitch_deg = 0;
  double roll_deg = 0;           // Positive if the scene is rotated clockwise in the right view.
  double scale = 1;              // The magnification of the right view relative to the left.
  double row_offset_px = 0;      // y_right - y_left at the center of the view, before correction.
  double max_row_offset_px = 0;  // Its largest magnitude in the view.
  double residual_px = 0;        // The median magnitude of the row offset in the views as they were matched.
  int match_count = 0;           // The patch matches that support the estimate.
  bool corrected = false;        // The views were resampled to remove the drift.
};

namespace pipeline {
class DriftTracking;
}

// Carries a stream's drift correction from frame to frame, so that a frame needs neither a search for the drift nor a
// second match. Pass it in PipelineOptions::drift_tracker.
//
// Each frame verifies the correction, so any earlier state is a valid one. A copy is cheap and independent: give each
// concurrent frame its own. The state is discarded when the view size or the calibration changes.
class DriftTracker {
 public:
  struct State;

  void Reset() { state_.reset(); }

 private:
  friend class pipeline::DriftTracking;

  std::shared_ptr<const State> state_;
};

// ---- Rectification map cache

// A least-recently-used cache that lets frames with the same calibration share their rectification maps, which are
// expensive to build. Pass it in PipelineOptions::map_cache. Thread-safe.
class MapCache {
 public:
  // Every value on which the maps depend.
  using Key = std::vector<double>;

  explicit MapCache(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Returns null if `key` is not cached.
  std::shared_ptr<const RectificationMaps> Find(const Key& key);
  // Evicts entries until the cache fits `max_bytes`. Does nothing if `maps` alone exceed it or `key` is already cached.
  void Insert(const Key& key, std::shared_ptr<const RectificationMaps> maps);

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const RectificationMaps> maps;
    size_t size_bytes;
  };

  const size_t max_bytes_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // Most recently used first.
  size_t total_bytes_ = 0;
};

}  // namespace stereobp
