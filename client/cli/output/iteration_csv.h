// Formats the per-iteration energies that --report-iterations requests as CSV.
#pragma once

#include <format>
#include <string>
#include <string_view>

#include "stereobp/v1/stereo.pb.h"

namespace stereobp::cli {

inline constexpr std::string_view kIterationCsvHeader = "iteration,energy,lower_bound,elapsed_ms";

// Returns one line per iteration. Each line starts with `prefix`.
inline std::string FormatIterationCsv(const v1::MatchResponse& response, std::string_view prefix = "") {
  std::string csv;
  for (int number = 1; const v1::Iteration& iteration : response.iterations()) {
    const std::string lower_bound = iteration.has_lower_bound() ? std::format("{:.10g}", iteration.lower_bound()) : "";
    csv += std::format("{}{},{:.10g},{},{:.3f}\n", prefix, number++, iteration.energy(), lower_bound,
                       iteration.elapsed_ms());
  }
  return csv;
}

}  // namespace stereobp::cli
