// Generates the parameter reference, docs/parameters.md, so that its descriptions, ranges and defaults cannot diverge
// from the source.
#pragma once

#include <string>

namespace stereobp::cli {

// Returns a Markdown page with the presets, one table per parameter group, and one table per enum.
std::string FormatParameterReference();

}  // namespace stereobp::cli
