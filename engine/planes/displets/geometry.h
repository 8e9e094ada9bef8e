// 3D vectors, the pinhole camera, and the transform from a shape's coordinates to the camera's.
#pragma once

#include <array>
#include <cmath>

namespace stereobp::displets {

struct Vector3 {
  float x = 0;
  float y = 0;
  float z = 0;

  friend Vector3 operator+(Vector3 a, Vector3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vector3 operator-(Vector3 a, Vector3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vector3 operator*(float scale, Vector3 a) { return {scale * a.x, scale * a.y, scale * a.z}; }
};

inline float Dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vector3 Cross(Vector3 a, Vector3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline Vector3 Normalize(Vector3 a) { return 1 / std::sqrt(Dot(a, a)) * a; }

// The rectified left camera. Unless stated otherwise, a disparity in this namespace includes
// RectifiedCamera::disparity_offset_px, so it is inversely proportional to depth.
struct PinholeCamera {
  float focal_x = 0;
  float focal_y = 0;
  float cx = 0;
  float cy = 0;
  float disparity_at_1m = 0;  // The focal length times the baseline.

  // Returns the 3D point, in meters, of pixel (x, y) at `disparity`.
  [[nodiscard]] Vector3 BackprojectPixel(float x, float y, float disparity) const {
    return disparity_at_1m / disparity * Vector3{(x - cx) / focal_x, (y - cy) / focal_y, 1};
  }
};

// Maps a vertex v of a Shape to camera coordinates: origin + the sum over i of v[i] * size_m[i] * axes[i].
struct ShapeTransform {
  // Returns the transform with `growth_m` added to each dimension, slightly more of it at the bottom than at the top.
  [[nodiscard]] ShapeTransform Dilate(float growth_m) const {
    return {
        origin + 0.6F * growth_m * axes[1], axes, {size_m[0] + growth_m, size_m[1] + growth_m, size_m[2] + growth_m}};
  }

  Vector3 origin;
  std::array<Vector3, 3> axes;  // Unit vectors: forward, down and sideways.
  std::array<float, 3> size_m;
};

}  // namespace stereobp::displets
