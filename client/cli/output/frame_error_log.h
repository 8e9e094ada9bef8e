// Deduplicates per-frame errors and diagnostics. A problem such as swapped views affects every frame of a stream, so
// each kind is reported at its first occurrence, and its total count at the end.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

class FrameErrorLog {
 public:
  // Both return the lines to print: one for each kind of problem that has not occurred before. `frame_name` may be
  // empty.
  std::vector<std::string> AddResponse(const std::string& frame_name, const v1::MatchResponse& response);
  std::vector<std::string> AddError(const std::string& frame_name, const std::string& message);

  // Returns one line for each kind of problem that occurred more than once.
  [[nodiscard]] std::vector<std::string> SummarizeRepeats() const;

 private:
  struct Occurrences {
    size_t frame_count = 0;
    std::string last_frame_name;
  };

  // Appends `message` to `lines` if this is the first occurrence of `kind`.
  void RecordOccurrence(const std::string& kind, const std::string& frame_name, const std::string& message,
                        std::vector<std::string>& lines);

  std::map<std::string, Occurrences> occurrences_by_kind_;
  bool reported_exchanged_views_ = false;
};

}  // namespace stereobp::cli
