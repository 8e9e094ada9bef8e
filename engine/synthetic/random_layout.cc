#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/synthetic/layouts.h"

namespace stereobp::synthetic {
namespace {

constexpr double kMaxSlope = 0.4;

// Disparities are relative to the start of the range until Generate returns.
class LayoutGenerator {
 public:
  LayoutGenerator(const SyntheticOptions& options, Random& random)
      : random_(random),
        min_disparity_(options.range.min),
        width_(options.width),
        height_(options.height),
        span_(options.range.count - 1),
        object_size_(random.DrawLogUniform(0.08, 0.3) * std::sqrt(width_ * height_)),
        plain_probability_(random.DrawLogUniform(0.05, 0.6)),
        glossy_probability_(random.DrawBool(0.35) ? 0.3 : 0.02) {}

  std::vector<Surface> Generate() {
    AddBackground();
    const auto object_count = static_cast<int>(random_.DrawLogUniform(3, 28));
    for (int i = 0; i < object_count; ++i) AddObject();
    for (Surface& surface : surfaces_) surface.center_disparity += min_disparity_;
    return surfaces_;
  }

 private:
  Material DrawMaterial() {
    Material material{.brightness = random_.DrawBool(0.03) ? 400 : random_.DrawUniform(15, 225)};
    const bool is_plain = random_.DrawBool(plain_probability_);
    material.contrast = is_plain ? random_.DrawLogUniform(0.7, 10) : random_.DrawLogUniform(10, 80);
    if (is_plain && random_.DrawBool(0.2)) material.contrast = 0;
    for (float& weight : material.octave_weights) weight = static_cast<float>(random_.DrawLogUniform(0.12, 0.7));
    material.texture_origin = 2 * kMaxImageSide + random_.DrawUniform(0, 4096);
    const double angle = random_.DrawBool(0.5) ? random_.DrawSymmetric(std::numbers::pi)
                                               : random_.DrawInteger(0, 1) * std::numbers::pi / 2 + DrawLean() / 4;
    const double scale_u = random_.DrawLogUniform(0.7, 1.5);
    const double scale_v = scale_u * (random_.DrawBool(0.2) ? random_.DrawLogUniform(0.05, 0.6) : 1);
    material.texture_from_image = {scale_u * std::cos(angle), scale_u * std::sin(angle), -scale_v * std::sin(angle),
                                   scale_v * std::cos(angle)};
    if (random_.DrawBool(0.8)) material.shading = random_.DrawLogUniform(2, 40);
    if (random_.DrawBool(is_plain ? 0.15 : 0.45)) {
      material.patch_contrast = random_.DrawSymmetric(100);
      material.patch_size = random_.DrawLogUniform(is_plain ? 20 : 3, 70);
    }
    if (random_.DrawBool(0.1)) {
      material.pattern = static_cast<Pattern>(random_.DrawInteger(1, 3));
      material.pattern_contrast = random_.DrawLogUniform(4, 70);
      material.pattern_period = random_.DrawLogUniform(5, 50);
      material.pattern_sharpness = random_.DrawUniform(1, std::max(material.pattern_period / 7, 1.0));
    }
    if (random_.DrawBool(glossy_probability_)) {
      material.reflection_contrast = random_.DrawLogUniform(2, 40);
      material.reflection_size = random_.DrawLogUniform(4, 30);
      material.reflection_offset = span_ * random_.DrawLogUniform(0.02, 0.35);
    }
    return material;
  }

  double DrawLean() { return random_.DrawSymmetric(random_.DrawBool(0.6) ? 0.06 : 0.8); }

  // A slope that changes the disparity by up to `fraction` of the range over `length` pixels.
  double DrawSlope(double fraction, double length) {
    return std::clamp(random_.DrawSymmetric(fraction) * span_ / length, -kMaxSlope, kMaxSlope);
  }

  void SetRandomQuadrilateral(Surface& surface) {
    const double angle = DrawLean();
    surface.silhouette = Silhouette::kQuadrilateral;
    for (size_t i = 0; i < surface.corners.size(); ++i) {
      const double x = (i == 0 || i == 3 ? -1 : 1) * surface.half_width * random_.DrawUniform(0.9, 1.1);
      const double y = (i < 2 ? -1 : 1) * surface.half_height * random_.DrawUniform(0.9, 1.1);
      surface.corners[i] = {x * std::cos(angle) - y * std::sin(angle), x * std::sin(angle) + y * std::cos(angle)};
    }
  }

  // Adds `plane` and regions of other materials on it, such as posters, windows and road markings. They are intensity
  // edges that are not depth edges.
  void AddPlaneWithDecals(Surface plane) {
    plane.material = DrawMaterial();
    surfaces_.push_back(plane);
    const bool is_unbounded = plane.silhouette == Silhouette::kUnbounded;
    for (int remaining = random_.DrawInteger(-2, is_unbounded ? 6 : 3); remaining > 0; --remaining) {
      Surface decal = plane;
      decal.center_x = is_unbounded ? random_.DrawUniform(0, width_)
                                    : plane.center_x + random_.DrawSymmetric(0.5) * plane.half_width;
      decal.center_y = is_unbounded ? random_.DrawUniform(0, height_)
                                    : plane.center_y + random_.DrawSymmetric(0.5) * plane.half_height;
      decal.half_width = random_.DrawLogUniform(0.03, 0.4) * (is_unbounded ? width_ / 2 : plane.half_width);
      decal.half_height = random_.DrawLogUniform(0.03, 0.4) * (is_unbounded ? height_ : plane.half_height);
      decal.center_disparity = plane.GetDisparity(decal.center_x, decal.center_y) + 1e-3 * remaining;
      decal.material = DrawMaterial();
      SetRandomQuadrilateral(decal);
      surfaces_.push_back(decal);
    }
  }

  // Unbounded planes. The nearest one is visible at each pixel, so together they form the inside of a convex room.
  void AddBackground() {
    const bool has_sky = random_.DrawBool(0.25);
    Surface wall{.center_x = width_ / 2, .center_y = height_ / 2};
    if (has_sky) {
      wall.material = {.brightness = random_.DrawBool(0.3) ? random_.DrawUniform(2, 20) : random_.DrawUniform(150, 330),
                       .shading = random_.DrawLogUniform(0.5, 15)};
      surfaces_.push_back(wall);
    } else {
      const double fraction = random_.DrawLogUniform(0.05, 0.45);
      wall.center_disparity = fraction * span_;
      wall.slope_x = DrawSlope(fraction, width_);
      wall.slope_y = DrawSlope(fraction / 2, height_);
      AddPlaneWithDecals(wall);
    }
    if (has_sky || random_.DrawBool(0.75)) {
      Surface floor{.center_x = width_ / 2, .center_y = height_ * random_.DrawUniform(0.15, 0.75)};
      floor.center_disparity = wall.GetDisparity(floor.center_x, floor.center_y);
      const double rise = span_ * random_.DrawUniform(0.6, 0.9) - floor.center_disparity;
      floor.slope_y = std::clamp(rise / (height_ - floor.center_y), 0.0, kMaxSlope);
      floor.slope_x = floor.slope_y * random_.DrawSymmetric(0.15);
      AddPlaneWithDecals(floor);
    }
    for (const int side : {-1, 1}) {
      if (!random_.DrawBool(0.35)) continue;
      const double length = width_ * random_.DrawUniform(0.15, 0.6);
      Surface side_wall{.center_x = side < 0 ? length : width_ - length, .center_y = height_ / 2};
      side_wall.center_disparity = wall.GetDisparity(side_wall.center_x, side_wall.center_y);
      const double rise = span_ * random_.DrawUniform(0.5, 0.9) - side_wall.center_disparity;
      side_wall.slope_x = side * std::clamp(rise / length, 0.0, kMaxSlope);
      AddPlaneWithDecals(side_wall);
    }
    background_count_ = surfaces_.size();
  }

  [[nodiscard]] double GetBackgroundDisparity(double x, double y) const {
    double disparity = 0;
    for (size_t i = 0; i < background_count_; ++i) disparity = std::max(disparity, surfaces_[i].GetDisparity(x, y));
    return disparity;
  }

  void AddObject() {
    Surface object{.center_x = random_.DrawUniform(0, width_), .center_y = random_.DrawUniform(0, height_)};
    object.half_width = object_size_ * random_.DrawLogUniform(0.15, 1.6);
    object.half_height = object_size_ * random_.DrawLogUniform(0.15, 1.4);
    // An object either stands on the background or floats in front of it.
    const double base_y = std::min(object.center_y + object.half_height, height_);
    const double base_disparity = std::min(GetBackgroundDisparity(object.center_x, base_y), 0.9 * span_);
    object.center_disparity = base_disparity;
    if (base_disparity < 0.02 * span_ || random_.DrawBool(0.5)) {
      object.center_disparity += (0.92 * span_ - base_disparity) * random_.DrawLogUniform(0.08, 1);
    }
    if (random_.DrawBool(0.7)) {
      object.slope_x = DrawSlope(0.12, std::max(object.half_width, object_size_));
      object.slope_y = DrawSlope(0.08, std::max(object.half_height, object_size_));
    }
    object.material = DrawMaterial();
    const double kind = random_.DrawUniform(0, 1);
    if (kind < 0.45) {
      AddBox(object);
    } else if (kind < 0.7) {
      AddCurvedObject(object);
    } else if (kind < 0.88) {
      AddBars(object);
    } else {
      AddFoliage(object);
    }
  }

  // A front face, and possibly a side and a top face that recede from its edges.
  void AddBox(Surface front) {
    SetRandomQuadrilateral(front);
    AddPlaneWithDecals(front);
    for (const int corner : {0, 2 * random_.DrawInteger(0, 1) + 1}) {
      if (random_.DrawBool(0.45)) continue;
      const bool is_top = corner == 0;
      const auto [x0, y0] = front.corners[corner];
      const auto [x1, y1] = front.corners[(corner + 1) % front.corners.size()];
      // The outward normal of the shared edge.
      const double normal_x = (y1 - y0) / std::hypot(x1 - x0, y1 - y0);
      const double normal_y = (x0 - x1) / std::hypot(x1 - x0, y1 - y0);
      const double length = (is_top ? front.half_height : front.half_width) * random_.DrawUniform(0.2, 1.2);
      const double recession = std::min(front.center_disparity * random_.DrawUniform(0.04, 0.3) / length, kMaxSlope);
      Surface face = front;
      const double dx = normal_x * length;
      const double dy = normal_y * length;
      face.corners = {{{x0, y0}, {x1, y1}, {x1 + dx, y1 + dy}, {x0 + dx, y0 + dy}}};
      face.slope_x -= recession * normal_x;
      face.slope_y -= recession * normal_y;
      face.center_disparity += recession * (normal_x * x0 + normal_y * y0);
      face.material.brightness *= random_.DrawUniform(0.6, 1.3);
      surfaces_.push_back(face);
    }
  }

  // One to three overlapping ellipsoids, cylinders or cones of one material.
  void AddCurvedObject(Surface part) {
    for (int remaining = random_.DrawInteger(1, 3); remaining > 0; --remaining) {
      part.silhouette =
          random_.DrawBool(0.5) ? Silhouette::kEllipse : static_cast<Silhouette>(random_.DrawInteger(0, 2));
      part.lean = DrawLean();
      part.bulge = std::min(part.center_disparity * random_.DrawUniform(0.01, 0.15), 0.15 * part.half_width);
      surfaces_.push_back(part);
      part.center_x += random_.DrawSymmetric(part.half_width);
      part.center_y += random_.DrawSymmetric(part.half_height);
      part.half_width *= random_.DrawUniform(0.3, 1);
      part.half_height *= random_.DrawUniform(0.5, 1.2);
      part.center_disparity *= random_.DrawUniform(0.96, 1.04);
      part.material.brightness *= random_.DrawUniform(0.8, 1.2);
    }
  }

  // A pole or a rail, or a fence of them.
  void AddBars(Surface bar) {
    const bool is_horizontal = random_.DrawBool(0.25);
    const double half_thickness = random_.DrawLogUniform(0.8, 9);
    const double half_length = object_size_ * random_.DrawUniform(0.7, 3);
    const double spacing = half_thickness * random_.DrawUniform(4, 14);
    bar.half_width = is_horizontal ? half_length : half_thickness;
    bar.half_height = is_horizontal ? half_thickness : half_length;
    SetRandomQuadrilateral(bar);
    for (int remaining = random_.DrawBool(0.7) ? 1 : random_.DrawInteger(2, 7); remaining > 0; --remaining) {
      surfaces_.push_back(bar);
      (is_horizontal ? bar.center_y : bar.center_x) += spacing;
      bar.center_disparity += (is_horizontal ? bar.slope_y : bar.slope_x) * spacing / 2;
    }
  }

  // Many small leaves at similar depths.
  void AddFoliage(const Surface& bounds) {
    const double leaf_size = random_.DrawLogUniform(2.5, 12);
    for (int remaining = random_.DrawInteger(10, 70); remaining > 0; --remaining) {
      Surface leaf = bounds;
      leaf.silhouette = Silhouette::kEllipse;
      leaf.center_x += random_.DrawNormal() * bounds.half_width / 2;
      leaf.center_y += random_.DrawNormal() * bounds.half_height / 2;
      leaf.half_width = leaf_size * random_.DrawLogUniform(0.4, 1.6);
      leaf.half_height = leaf_size * random_.DrawLogUniform(0.4, 1.6);
      leaf.lean = random_.DrawSymmetric(1);
      leaf.center_disparity *= random_.DrawUniform(0.92, 1.06);
      leaf.material.brightness *= random_.DrawUniform(0.6, 1.3);
      leaf.material.texture_origin += random_.DrawUniform(0, 512);
      surfaces_.push_back(leaf);
    }
  }

  Random& random_;
  double min_disparity_;
  double width_;
  double height_;
  double span_;
  double object_size_;
  double plain_probability_;
  double glossy_probability_;
  std::vector<Surface> surfaces_;
  size_t background_count_ = 0;
};

}  // namespace

std::vector<Surface> GenerateRandomLayout(const SyntheticOptions& options, Random& random) {
  return LayoutGenerator(options, random).Generate();
}

}  // namespace stereobp::synthetic
