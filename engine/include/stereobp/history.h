// The state that a stream carries from one frame to the next, for Params::temporal and Params::self_tuning_iterations.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "stereobp/params.h"
#include "stereobp/rectification.h"

namespace stereobp {

// Pass the same StreamHistory, as MatchOptions::history, to Match for every frame of a stream, in order and never
// concurrently. It is not bound to a matcher: each frame may use any matcher on any back end, with identical results.
//
// The history of a pixel is invalidated automatically when the image changes there. All of it is invalidated when the
// image size or a parameter changes; memory is allocated only then and for the first frame.
class StreamHistory {
 public:
  struct State;

  StreamHistory();
  ~StreamHistory();
  StreamHistory(StreamHistory&&) noexcept;
  StreamHistory& operator=(StreamHistory&&) noexcept;

  // The host memory that a history uses for frames of this size and these parameters, or 0 if they need no history.
  // Matcher::MemoryNeeded does not include it.
  static size_t BytesFor(ImageSize size, const Params& params);

  // Discards the history and frees its memory. The next frame is matched like the first frame of a stream.
  void Reset();

 private:
  friend class BackendMatcher;

  // The previous frame's self-tuning result, which is valid for the same `size` and `requested` parameters.
  struct Tuning {
    ImageSize size;
    Params requested;
    Params tuned;
  };

  std::unique_ptr<State> state_;
  std::optional<Tuning> tuning_;
};

}  // namespace stereobp
