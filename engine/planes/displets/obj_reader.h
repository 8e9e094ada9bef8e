// Reads the geometry of a Wavefront OBJ file. Only vertex positions and faces are used, and no other file is opened.
#pragma once

#include <string_view>

#include "engine/planes/displets/mesh.h"

namespace stereobp::displets {

// Triangulates polygons as fans. Accepts a byte order mark, any line ending, trailing comments and backslash line
// continuations. Throws InvalidArgument if `text` has no faces, or, with the line number, for a malformed or non-finite
// number, an out-of-range vertex index, or more than 5,000,000 vertices or 10,000,000 triangles.
Mesh ParseObj(std::string_view text);

}  // namespace stereobp::displets
