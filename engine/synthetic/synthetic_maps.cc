// Rectification maps of a simulated rig; see SyntheticMaps in stereobp/synthetic.h.
#include <cmath>
#include <limits>

#include "stereobp/synthetic.h"

namespace stereobp {

RectificationMaps SyntheticMaps(ImageSize raw, ImageSize rectified, double severity) {
  std::array<std::vector<RectificationMaps::Knot>, 2> knots;
  const double half_diagonal = std::hypot(rectified.width, rectified.height) / 2;
  for (int view = 0; view < 2; ++view) {
    const double roll = (view == 0 ? 0.01 : -0.015) * severity;
    for (int y = 0; y < rectified.height; ++y) {
      for (int knot = 0; knot < RectificationMaps::KnotsPerRow(rectified.width); ++knot) {
        const double u = knot * kRunPixels - rectified.width / 2.0;
        const double v = y - rectified.height / 2.0;
        const double radius = std::hypot(u, v) / half_diagonal;
        const double scale = severity * radius > 8 ? std::numeric_limits<double>::quiet_NaN()
                                                   : (0.9 + 0.1 * severity) * (1 - 0.15 * radius * radius);
        knots[view].push_back({static_cast<float>(raw.width / 2.0 + scale * (u - roll * v)),
                               static_cast<float>(raw.height / 2.0 + scale * (v + roll * u))});
      }
    }
  }
  return {raw, rectified, {knots[0], knots[1]}};
}

}  // namespace stereobp
