// Matches stereo pairs on a stereobp server, or in this process through the same interface.
//
// Link stereobp::client. stereobp/remote_client.h declares Connect, Client and Stream; this header adds the functions
// that depend on the engine. docs/client.md has examples.
#pragma once

#include <memory>
#include <vector>

#include "stereobp/matcher.h"
#include "stereobp/remote_client.h"

namespace stereobp {

// Copies the pixels of `pair` into a new request. To avoid the copy, move strings into the request's images instead.
v1::MatchRequest MakeRequest(const StereoPair& pair);

// Returns a view of the pixels that `image` owns. Throws InvalidArgument if the image is unset or malformed.
ImageView View(const v1::Image& image);

// All calls and streams of the client share `matcher`, one frame at a time, so StreamOptions::priority and
// StreamOptions::spread have no effect. `shapes` are fitted to the vehicles in each request's object mask, in addition
// to the built-in shapes.
std::unique_ptr<Client> MakeInProcessClient(std::unique_ptr<Matcher> matcher = MakeCpuMatcher(),
                                            std::vector<Shape> shapes = {});

}  // namespace stereobp
