// Selects the GPU or CPU back end at startup, and creates one matcher for each worker thread.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/scheduling/scheduler.h"
#include "stereobp/matcher.h"

namespace stereobp::server {

struct MatcherSetOptions {
  std::string backend = "auto";          // "auto", "cpu" or "cuda".
  std::optional<int> worker_count = {};  // If unset, enough workers to saturate the hardware.
  int core_count = 1;
  int max_vector_bits = 512;  // The maximum SIMD width on the CPU, including the CPU stages of GPU matchers.
};

struct MatcherSet {
  std::string backend;           // "cpu" or "cuda".
  std::string selection_reason;  // Why this back end was selected.
  // The cores that the scheduler distributes among frames. A frame on a GPU counts as one core, so for "cuda" this
  // equals the number of workers.
  int core_count = 1;
  std::vector<std::unique_ptr<Matcher>> matchers;
  std::vector<WorkerSpec> worker_specs;  // Parallel to `matchers`.
};

// Skips a GPU that fails its self-check. Throws std::runtime_error if `options.backend` is "cuda" and no GPU is usable.
MatcherSet MakeMatcherSet(const MatcherSetOptions& options);

}  // namespace stereobp::server
