// The frames that `bench` and `demo` send repeatedly: a pair from files, or a synthetic sequence.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "stereobp/client.h"

namespace stereobp::cli {

struct Workload {
  std::string name;
  std::vector<v1::MatchRequest> requests;
  std::optional<Image> first_ground_truth = {};  // Of requests[0], with occluded pixels unknown. Synthetic scenes only.
};

// `pair_paths` is the left and the right file. If it is empty, renders `synthetic_frame_count` frames instead.
Workload MakeWorkload(const std::vector<std::filesystem::path>& pair_paths, ImageSize synthetic_size,
                      int synthetic_frame_count, const v1::Params& params);

// Matches the first frame and prints the workload's size. This keeps connection setup and the matcher's allocations
// out of the measurement that follows.
v1::MatchResponse MatchWarmUpFrame(Client& client, const Workload& workload);

}  // namespace stereobp::cli
