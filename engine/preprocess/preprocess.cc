#include "engine/preprocess/preprocess.h"

#include <algorithm>

#include "engine/preprocess/brightness.h"
#include "engine/preprocess/canny.h"
#include "engine/preprocess/phase_congruency.h"
#include "engine/preprocess/row_alignment.h"

namespace stereobp::preprocess {

size_t ComputeScratchBytes(const FilterPlan& plan, int width, int height, int thread_count) {
  const size_t alignment_bytes =
      plan.alignment_search_px > 0 ? ComputeRowAlignmentBytes(width, height, thread_count) : 0;
  if (!plan.HasHostEdgeFilter()) return alignment_bytes;
  return std::max(alignment_bytes, plan.edge_filter == EdgeFilter::kCanny ? ComputeCannyBytes(width, height)
                                                                          : ComputePhaseCongruencyBytes(width, height));
}

void CompensateCameraDifferences(const FilterPlan& plan, GrayView left, GrayView right, const HostContext& context) {
  if (plan.compensate_brightness) CompensateBrightness(left, right, context);
  if (plan.alignment_search_px > 0) AlignRows(left, right, plan.alignment_search_px, context);
}

void DetectEdges(const FilterPlan& plan, GrayView image, GrayView edges, const HostContext& context) {
  if (plan.edge_filter == EdgeFilter::kCanny) {
    DetectCannyEdges(image, plan.canny_low, plan.canny_high, edges, context);
  } else {
    ComputePhaseCongruency(image, plan.phase_threshold, edges, context);
  }
}

}  // namespace stereobp::preprocess
