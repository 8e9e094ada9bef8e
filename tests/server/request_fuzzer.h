// The body of the libFuzzer target. server_core_test also runs it, on seeded mutations.
#pragma once

#include <string_view>

namespace stereobp::test {

// Sends `bytes` as a request, and returns the status code of the response. Throws std::logic_error if the server
// violates an invariant.
int FuzzRequest(std::string_view bytes);

}  // namespace stereobp::test
