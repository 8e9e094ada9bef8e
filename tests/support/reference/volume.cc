#include "tests/support/reference/volume.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "engine/plan/volume_arithmetic.h"

namespace stereobp::reference {
namespace {

int64_t MultiplyHigh(int64_t a, int64_t b) { return a * b / 65536; }

int ComputeDataCost(const CostPlan& cost, int left, int right, int hamming_distance) {
  const int difference = std::min(std::abs(left - right), cost.cap);
  int64_t unscaled_cost = difference << cost.shift;
  if (cost.kind == DataCost::kCensusGradient) unscaled_cost = 1024 * hamming_distance + 16 * difference;
  if (cost.kind == DataCost::kSquaredDifference) unscaled_cost = MultiplyHigh(unscaled_cost, unscaled_cost);
  if (cost.kind == DataCost::kPotential) {
    int64_t series = 0;
    for (int term = 8; term >= 1; --term)
      series = 16384 / term + MultiplyHigh(difference + MultiplyHigh(difference, 257), series);
    unscaled_cost = MultiplyHigh(unscaled_cost, series);
  }
  return static_cast<int>(MultiplyHigh(unscaled_cost, cost.gain));
}

IntImage ComputeFineGradients(const IntImage& gray) {
  IntImage result(gray.width, gray.height);
  for (int y = 0; y < gray.height; ++y) {
    const auto smooth_column = [&](int x) { return ((gray(x, y - 1) + gray(x, y + 1) + 1) / 2 + gray(x, y) + 1) / 2; };
    for (int x = 0; x < gray.width; ++x) result(x, y) = (smooth_column(x + 1) - smooth_column(x - 1) + 65536) / 2;
  }
  return result;
}

int ClassifyEdge(const GridProblem& problem, int x, int y, int direction) {
  if (problem.guide == nullptr) return 0;
  const IntImage& guide = *problem.guide;
  return GetEdgeClass(guide(x, y) >> 8, guide(x + GetOffsetX(direction), y + GetOffsetY(direction)) >> 8);
}

// Returns a pixel's costs plus its incoming messages, except the one from the neighbor in `excluded_direction`.
LabelArray SumIncoming(const GridProblem& problem, const Messages& messages, int x, int y,
                       int excluded_direction = -1) {
  const CostVolume& costs = problem.costs;
  LabelArray sums = costs.pixels[y * costs.width + x];
  for (int direction = 0; direction < kDirectionCount; ++direction) {
    const int sender_x = x + GetOffsetX(direction);
    const int sender_y = y + GetOffsetY(direction);
    if (direction == excluded_direction || sender_x < 0 || sender_y < 0 || sender_x >= costs.width ||
        sender_y >= costs.height)
      continue;
    const LabelArray& incoming =
        messages[(sender_y * costs.width + sender_x) * kDirectionCount + GetOppositeDirection(direction)];
    for (size_t label = 0; label < sums.size(); ++label) sums[label] += incoming[label];
  }
  return sums;
}

void SendMessage(const GridProblem& problem, const Messages& source, int x, int y, int direction,
                 Messages& destination) {
  const LabelArray sums = SumIncoming(problem, source, x, y, direction);
  const int edge_class = ClassifyEdge(problem, x, y, direction);
  const int minimum = std::ranges::min(sums);
  const int label_count = static_cast<int>(sums.size());
  LabelArray& message = destination[(y * problem.costs.width + x) * kDirectionCount + direction];
  for (int label = 0; label < label_count; ++label) {
    int best = std::numeric_limits<int>::max();
    for (int sender_label = 0; sender_label < label_count; ++sender_label) {
      best =
          std::min(best, sums[sender_label] + problem.penalty.GetPenalty(edge_class, std::abs(sender_label - label)));
    }
    message[label] = best - minimum;
  }
}

int FindBestLabel(const LabelArray& beliefs) {
  return static_cast<int>(std::ranges::min_element(beliefs) - beliefs.begin());
}

}  // namespace

CostVolume ComputeDataCosts(const FramePlan& plan, const std::array<IntImage, 2>& views, Prior prior) {
  const VolumePlan& volume = plan.volume;
  const LevelPlan& level = plan.levels[0];
  const bool uses_census = volume.cost.kind == DataCost::kCensusGradient;
  const IntImage left = uses_census ? ComputeFineGradients(views[0]) : views[0];
  const IntImage right = uses_census ? ComputeFineGradients(views[1]) : views[1];
  const IntImage left_census = ComputeFeatures(views[0], level).census;
  const IntImage right_census = ComputeFeatures(views[1], level).census;
  CostVolume costs{volume.width, volume.height, {}};
  for (int pixel = 0; pixel < volume.width * volume.height; ++pixel) {
    const int x = pixel % volume.width;
    const int y = pixel / volume.width;
    LabelArray& pixel_costs = costs.pixels.emplace_back(volume.label_count);
    for (int label = 0; label < volume.label_count; ++label) {
      const int right_x = x - volume.min_disparity - label;
      const int hamming_distance = std::popcount(static_cast<unsigned>(left_census(x, y) ^ right_census(right_x, y)));
      pixel_costs[label] = ComputeDataCost(volume.cost, left(x, y), right(right_x, y), hamming_distance);
      if (level.prior.near_truncation == 0) continue;
      const int center = ComputePriorCenter(prior.disparity[pixel], level);
      pixel_costs[label] =
          volume.AddPriorCost(pixel_costs[label], ComputePriorCost(label, center, prior.weight[pixel], level.prior));
    }
  }
  return costs;
}

CostVolume SumCosts(const CostVolume& finer) {
  CostVolume costs{CeilDiv(finer.width, 2), CeilDiv(finer.height, 2), {}};
  costs.pixels.assign(static_cast<size_t>(costs.width) * costs.height, LabelArray(finer.pixels[0].size()));
  for (int pixel = 0; pixel < finer.width * finer.height; ++pixel) {
    LabelArray& sums = costs.pixels[pixel / finer.width / 2 * costs.width + pixel % finer.width / 2];
    for (size_t label = 0; label < sums.size(); ++label) sums[label] += finer.pixels[pixel][label];
  }
  for (LabelArray& sums : costs.pixels) {
    const int minimum = std::ranges::min(sums);
    for (int& sum : sums) sum = std::min(sum - minimum, kMaxVolumeCost);
  }
  return costs;
}

Messages InitializeMessages(const Messages& parents, const CostVolume& costs) {
  Messages messages;
  for (int i = 0; i < costs.width * costs.height * kDirectionCount; ++i) {
    const int pixel = i / kDirectionCount;
    const int parent = pixel / costs.width / 2 * CeilDiv(costs.width, 2) + pixel % costs.width / 2;
    messages.push_back(parents.empty() ? LabelArray(costs.pixels[0].size())
                                       : parents[parent * kDirectionCount + i % kDirectionCount]);
  }
  return messages;
}

void RunIteration(const GridProblem& problem, Schedule schedule, int iteration, Messages& messages) {
  const int width = problem.costs.width;
  const int pixel_count = width * problem.costs.height;
  const Messages previous_messages = schedule == Schedule::kSynchronous ? messages : Messages{};
  for (int direction = 0; direction < kDirectionCount; ++direction) {
    for (int i = 0; i < pixel_count; ++i) {
      // The order affects only the sweep schedule, which must visit pixels in the direction of its messages.
      const int pixel = direction == kLeft || direction == kUp ? pixel_count - 1 - i : i;
      const int x = pixel % width;
      const int y = pixel / width;
      if (schedule == Schedule::kCheckerboard && (x + y + iteration) % 2 == 0) continue;
      SendMessage(problem, schedule == Schedule::kSynchronous ? previous_messages : messages, x, y, direction,
                  messages);
    }
  }
}

IntImage SelectLabels(const GridProblem& problem, const Messages& messages) {
  IntImage labels(problem.costs.width, problem.costs.height);
  for (int y = 0; y < labels.height; ++y) {
    for (int x = 0; x < labels.width; ++x) labels(x, y) = FindBestLabel(SumIncoming(problem, messages, x, y));
  }
  return labels;
}

int64_t ComputeEnergy(const GridProblem& problem, const IntImage& labels) {
  int64_t energy = 0;
  for (int y = 0; y < labels.height; ++y) {
    for (int x = 0; x < labels.width; ++x) {
      energy += problem.costs.pixels[y * labels.width + x][labels(x, y)];
      // The labels are replicated beyond the border, so those pairs have no penalty.
      for (const int direction : {kRight, kDown}) {
        const int difference = std::abs(labels(x, y) - labels(x + GetOffsetX(direction), y + GetOffsetY(direction)));
        energy += problem.penalty.GetPenalty(ClassifyEdge(problem, x, y, direction), difference);
      }
    }
  }
  return energy;
}

Solution ComputeSolution(const GridProblem& problem, const Messages& messages, const FramePlan& plan) {
  const IntImage zeros(problem.costs.width, problem.costs.height);
  const int label_count = plan.volume.label_count;
  Solution solution{zeros, zeros, zeros};
  for (int y = 0; y < zeros.height; ++y) {
    for (int x = 0; x < zeros.width; ++x) {
      const LabelArray beliefs = SumIncoming(problem, messages, x, y);
      const int label = FindBestLabel(beliefs);
      BeliefMinimum minimum{label, beliefs[label], beliefs[std::max(label - 1, 0)],
                            beliefs[std::min(label + 1, label_count - 1)], kPaddingCost};
      for (int other = 0; other < label_count; ++other) {
        if (std::abs(other - label) > 1) minimum.second_best = std::min(minimum.second_best, beliefs[other]);
      }
      const PixelResult result =
          ComputePixelResult(minimum, plan.volume, plan.volume.subpixel, plan.levels[0].min_margin);
      solution.map(x, y) = result.cell;
      solution.best(x, y) = result.best;
      solution.margin(x, y) = result.margin;
    }
  }
  return solution;
}

}  // namespace stereobp::reference
