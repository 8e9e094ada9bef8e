// Access to the test mesh wedge.obj.
#pragma once

#include <fstream>
#include <sstream>
#include <string>

namespace stereobp::test {

inline std::string ReadWedgeObj() {
  std::ostringstream text;
  text << std::ifstream(STEREOBP_SOURCE_DIR "/tests/engine/planes/displets/wedge.obj").rdbuf();
  return text.str();
}

}  // namespace stereobp::test
