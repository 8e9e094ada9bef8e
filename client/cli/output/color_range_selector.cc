#include "client/cli/output/color_range_selector.h"

#include <algorithm>

#include "client/cli/files/visualization.h"
#include "client/cli/messages.h"

namespace stereobp::cli {

DisparityRange ColorRangeSelector::SelectRange(const v1::MatchResponse& response) {
  if (has_explicit_range_) return GetRange(response);
  if (const std::optional<DisparityRange> range = FitColorRange(GetDisparity(response))) {
    const DisparityRange previous = fitted_range_.value_or(*range);
    const int min = std::min(previous.min, range->min);
    const int end = std::max(previous.min + previous.count, range->min + range->count);
    fitted_range_ = {.min = min, .count = end - min};
  }
  return fitted_range_.value_or(GetRange(response));
}

}  // namespace stereobp::cli
