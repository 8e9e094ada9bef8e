// Reduces a detailed vehicle mesh to a Shape, which is small enough to be rasterized thousands of times per frame.
#pragma once

#include <string>

#include "engine/planes/displets/mesh.h"
#include "stereobp/objects.h"

namespace stereobp::displets {

// Slices the mesh perpendicular to its length, approximates each slice by a convex polygon, and keeps the slices at
// which the polygon changes most. This closes window openings and interiors, but keeps the hood lower than the roof.
// The axes and the unit are inferred as described for ShapeFromObj. Throws InvalidArgument if the mesh's proportions
// are implausible for a vehicle.
Shape ComputeHull(const Mesh& mesh, std::string name);

}  // namespace stereobp::displets
