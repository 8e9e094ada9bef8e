// Vehicle shape priors, which correct the disparity of windows and reflective paint.
//
// Stereo matching finds the background behind a window and the virtual image in a reflection, so both get too large a
// depth. The plane stage fits a 3D hull to each vehicle of a given or detected segmentation mask, and uses the hull's
// disparity where the fit is good. docs/accurate.md describes the method.
//
// Camera coordinates are those of the rectified left camera: x right, y down, z forward. Object coordinates have their
// origin on the ground below the vehicle's center, with x forward and y down, as in KITTI's labels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stereobp/image.h"

namespace stereobp {

inline constexpr int kMaxObjects = 32;   // Per frame. If the mask has more vehicles, the largest ones are fitted.
inline constexpr int kMaxMeshes = 1000;  // Per call of ReadShapes.
inline constexpr size_t kMaxMeshBytes = size_t{256} << 20;  // Per OBJ file.

// A semi-convex hull: a sequence of convex cross-sections along the vehicle's length, each connected to the next.
struct Shape {
  static constexpr int kSections = 10;  // Cross-sections per shape.
  static constexpr int kCorners = 8;    // Vertices per cross-section.
  using Section = std::array<std::array<float, 3>, kCorners>;

  std::string name;
  std::array<float, 3> size_m = {};  // Extent along x, y and z: length, height and width.
  // Ordered from rear to front, with coordinates as fractions of size_m. The vertices of a section run from bottom to
  // top on the side of positive z, then from top to bottom on the other side.
  std::array<Section, kSections> sections = {};
};

// Returns generic shapes of cars, vans, trucks and buses.
std::span<const Shape> BuiltInShapes();

// Computes the hull of the single vehicle in the Wavefront OBJ `text`.
//
// The mesh's longest axis is taken as the vehicle's length. The up axis is +y, or +z if the mesh is longest along y or
// is mirror-symmetric along y. A mesh with a width from 1.2 to 3.2 is assumed to be in meters. Any other mesh is scaled
// to the width of a car, or to that of a bus if its length is at least 3.3 times its width.
//
// Throws InvalidArgument if the mesh is invalid; the message of a syntax error has the line number.
Shape ShapeFromObj(std::string_view text, std::string name);

// Computes the hulls of the *.obj files in `directory` and its subdirectories, sorted by path. Throws InvalidArgument
// if there are no such files or more than kMaxMeshes, or if a file is invalid; the message then has the file's path.
std::vector<Shape> ReadShapes(const std::filesystem::path& directory);

// The geometry of a rectified pair: depth = focal_px * baseline_m / (disparity + disparity_offset_px).
struct RectifiedCamera {
  double focal_px = 0;
  double focal_y_px = 0;
  double cx_px = 0;
  double cy_px = 0;
  double baseline_m = 0;
  double disparity_offset_px = 0;
};

// A segmentation of the left view that marks the vehicles, typically from an object detector.
//
// A label of at least `class_divisor` encodes class * class_divisor + instance. It marks a vehicle if its class is in
// `classes`, or, if `classes` is empty, if its class is 26, 27 or 28, as in KITTI and Cityscapes. A smaller label is a
// class if `classes` is not empty; otherwise every such label except 0 is a vehicle instance.
//
// Pixels whose label does not identify an instance are split into connected components, one per vehicle. This applies
// to a class label, to instance 0, and to the only vehicle label of a mask.
struct ObjectMask {
  ImageView labels = {};  // kMono8 or kMono16, with the size of the rectified views.
  RectifiedCamera camera = {};
  int class_divisor = 256;
  std::span<const uint32_t> classes = {};
  std::span<const Shape> shapes = {};  // Candidate shapes in addition to BuiltInShapes().
  // Segments the vehicles from the disparity map, which must show the road. `labels` must then be empty, and
  // `class_divisor` and `classes` are unused.
  bool detect = false;

  // Returns the label of pixel (x, y).
  [[nodiscard]] int ValueAt(int x, int y) const;
  // Returns whether the label `value` marks a vehicle.
  [[nodiscard]] bool IsVehicle(int value) const;
};

// A vehicle whose fitted hull was used as a prior for the disparity map.
struct FoundObject {
  int mask_value = 0;                            // The vehicle's label in ObjectMask::labels, or 0 if it was detected.
  std::string shape;                             // The Shape::name of the hull.
  std::array<float, 3> size_m = {};              // Length, height and width.
  std::array<float, 3> position_m = {};          // The object origin in camera coordinates.
  std::array<float, 9> camera_from_object = {};  // A row-major rotation matrix.
  // The rotation about the road's downward normal, from -pi to pi. 0 faces right, and -pi/2 faces away from the camera.
  float yaw_rad = 0;
  float agreement = 0;  // The fraction of the vehicle's matched pixels that lie on the hull.
  int pixels = 0;       // The vehicle's pixel count in the mask.
};

}  // namespace stereobp
