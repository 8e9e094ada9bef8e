// An indexed triangle mesh: the output of the OBJ reader and the input of the hull computation.
#pragma once

#include <array>
#include <vector>

namespace stereobp::displets {

// It need not be closed, connected or consistently wound.
struct Mesh {
  std::vector<std::array<double, 3>> vertices;
  std::vector<std::array<int, 3>> triangles;  // Indices into `vertices`. Not empty.
};

}  // namespace stereobp::displets
