// The body of the libFuzzer target. The unit tests also run it, on seeded mutations of the sample files.
#pragma once

#include <string_view>

namespace stereobp::test {

// Reads `bytes` as an image, or as calibration files separated by form feeds. Returns whether the input was accepted.
// Throws if it was rejected with anything other than InvalidArgument, or if the result violates an invariant.
bool FuzzFiles(std::string_view bytes);

}  // namespace stereobp::test
