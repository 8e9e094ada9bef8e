// Enumerates all labelings of a tiny problem.
#pragma once

#include <cstddef>
#include <vector>

namespace stereobp::test {

// Calls visit(labeling) for every labeling in which node i has a label from 0 to label_counts[i] - 1.
template <class Visit>
void ForEachLabeling(const std::vector<int>& label_counts, const Visit& visit) {
  std::vector<int> labeling(label_counts.size());
  for (size_t carry = 0; carry < labeling.size();) {
    visit(labeling);
    for (carry = 0; carry < labeling.size() && ++labeling[carry] == label_counts[carry]; ++carry) labeling[carry] = 0;
  }
}

}  // namespace stereobp::test
