// Wall-clock timing for the benchmarks that print their own tables.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace stereobp::test {

template <class Function>
double MeasureMs(const Function& function) {
  const auto start = std::chrono::steady_clock::now();
  function();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

inline double ComputeMedian(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace stereobp::test
