// Places the surfaces of a scene.
#pragma once

#include <vector>

#include "engine/synthetic/surface.h"
#include "stereobp/synthetic.h"

namespace stereobp::synthetic {

// A wall, a ground plane, and seven well-textured objects on the ground.
std::vector<Surface> GenerateStandardLayout(const SyntheticOptions& options, Random& random);

// A room, a street or a backdrop, with objects of many shapes, sizes and materials.
std::vector<Surface> GenerateRandomLayout(const SyntheticOptions& options, Random& random);

}  // namespace stereobp::synthetic
