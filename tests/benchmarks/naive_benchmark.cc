// Belief propagation in plain scalar loops, from the naive method through Felzenszwalb and Huttenlocher's three
// speed-ups, on the energy of the preset "classic". Prints CSV as `stereobp match --report-iterations` does.
//
// Usage: stereobp-naive-benchmark LEFT RIGHT LABELS ITERATIONS SPEED_UPS
// SPEED_UPS is 0 for none, 1 for linear-time messages, 2 to add the checkerboard, and 3 to add the pyramid.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <print>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/io/image_files.h"
#include "engine/plan/volume_arithmetic.h"

namespace stereobp {
namespace {

class ScalarSolver {
 public:
  ScalarSolver(const VolumePlan& plan, bool linear_time)
      : plan_(plan), linear_time_(linear_time), sums_(plan.label_count) {
    for (int difference = 0; difference < plan.label_count; ++difference) {
      penalties_.push_back(plan.penalty.GetPenalty(0, difference));
    }
  }

  // Moves to the finer `level`, and initializes each pixel's messages from its parent's.
  void StartLevel(int level, const std::vector<uint16_t>& costs) {
    costs_ = costs.data();
    width_ = plan_.GetWidth(level);
    height_ = plan_.GetHeight(level);
    const int values_per_pixel = kDirectionCount * plan_.label_count;
    next_messages_.assign(static_cast<size_t>(width_) * height_ * values_per_pixel, 0);
    for (int pixel = 0; pixel < width_ * height_ && !messages_.empty(); ++pixel) {
      const int parent = pixel / width_ / 2 * plan_.GetWidth(level + 1) + pixel % width_ / 2;
      std::copy_n(&messages_[parent * values_per_pixel], values_per_pixel, &next_messages_[pixel * values_per_pixel]);
    }
    messages_ = next_messages_;
  }

  void RunIteration(int iteration) {
    const bool is_synchronous = plan_.schedule == Schedule::kSynchronous;
    for (int y = 0; y < height_; ++y) {
      for (int x = is_synchronous ? 0 : GetFirstSenderColumn(0, y, iteration); x < width_;
           x += is_synchronous ? 1 : 2) {
        for (int direction = 0; direction < kDirectionCount; ++direction) {
          SumIncomingMessages(x, y, direction);
          ComputeOutgoingMessage(&(is_synchronous ? next_messages_ : messages_)[GetMessageOffset(x, y, direction)]);
        }
      }
    }
    if (is_synchronous) messages_.swap(next_messages_);
  }

  IterationLog::Energy ComputeEnergy() {
    std::vector<int> labels;
    for (int pixel = 0; pixel < width_ * height_; ++pixel) {
      SumIncomingMessages(pixel % width_, pixel / width_, -1);
      labels.push_back(static_cast<int>(std::ranges::min_element(sums_) - sums_.begin()));
    }
    const auto get_label = [&](int x, int y) { return labels[y * width_ + x]; };
    double energy = 0;
    for (int pixel = 0; pixel < width_ * height_; ++pixel) {
      energy += costs_[pixel * plan_.label_count + labels[pixel]] +
                ComputeSmoothnessEnergy(plan_, pixel % width_, pixel / width_, get_label, [](int, int) { return 0; });
    }
    return {energy};
  }

 private:
  [[nodiscard]] int GetMessageOffset(int x, int y, int direction) const {
    return ((y * width_ + x) * kDirectionCount + direction) * plan_.label_count;
  }

  void SumIncomingMessages(int x, int y, int excluded_direction) {
    std::copy_n(costs_ + (y * width_ + x) * plan_.label_count, plan_.label_count, sums_.begin());
    for (int direction = 0; direction < kDirectionCount; ++direction) {
      const int sender_x = x + GetOffsetX(direction);
      const int sender_y = y + GetOffsetY(direction);
      if (direction == excluded_direction || sender_x < 0 || sender_y < 0 || sender_x == width_ || sender_y == height_)
        continue;
      const uint16_t* const incoming =
          &messages_[GetMessageOffset(sender_x, sender_y, GetOppositeDirection(direction))];
      std::transform(sums_.begin(), sums_.end(), incoming, sums_.begin(), std::plus<>());
    }
  }

  void ComputeOutgoingMessage(uint16_t* message) {
    const int label_count = plan_.label_count;
    const int min_sum = std::ranges::min(sums_);
    if (linear_time_) {
      const int step = plan_.penalty.step[0];
      for (int i = 1; i < label_count; ++i) sums_[i] = Min(sums_[i], sums_[i - 1] + step);
      for (int i = label_count - 2; i >= 0; --i) sums_[i] = Min(sums_[i], sums_[i + 1] + step);
      for (int i = 0; i < label_count; ++i) message[i] = Min(sums_[i] - min_sum, plan_.penalty.cap[0]);
      return;
    }
    for (int i = 0; i < label_count; ++i) {
      int best = sums_[i];
      for (int sender_label = 0; sender_label < label_count; ++sender_label)
        best = Min(best, sums_[sender_label] + penalties_[Distance(sender_label, i)]);
      message[i] = best - min_sum;
    }
  }

  VolumePlan plan_;
  bool linear_time_;
  std::vector<int> penalties_;
  std::vector<int> sums_;
  const uint16_t* costs_ = nullptr;
  int width_ = 0;
  int height_ = 0;
  std::vector<uint16_t> messages_;
  std::vector<uint16_t> next_messages_;
};

void RunBenchmark(const StereoPair& pair, int label_count, int iteration_count, int speed_up_count) {
  const int width = pair.left.width;
  const int height = pair.left.height;
  Params params = PresetParams("classic");
  params.num_disparities = label_count;
  params.iterations = iteration_count;
  params.report_iterations = true;
  if (speed_up_count < 2) params.schedule = Schedule::kSynchronous;
  if (speed_up_count < 3) params.levels = 1;
  Validate(params);
  const FramePlan plan = PlanFrame(width, height, params, {0, label_count});

  // The engine computes the data costs, which are not timed.
  Trace trace;
  std::vector<float> disparity(static_cast<size_t>(width) * height);
  IterationLog iteration_log;
  cpu::MakeBackend(1, SelectSimdTarget())
      ->Run(plan, pair, {{disparity.data(), width, height, 0, PixelFormat::kFloat32}}, {.trace = &trace},
            iteration_log);

  ScalarSolver solver(plan.volume, speed_up_count >= 1);
  iteration_log.Start(plan.volume);
  for (int level = plan.volume.level_count - 1; level >= 0; --level) {
    const Step step{level == 0 ? Stage::kCosts : Stage::kSumCosts, level};
    solver.StartLevel(level, std::ranges::find(trace, step, &Snapshot::step)->values);
    for (int iteration = 0; iteration < iteration_count; ++iteration) {
      solver.RunIteration(iteration);
      if (level == 0) iteration_log.FinishIteration([&] { return solver.ComputeEnergy(); });
    }
  }
  std::puts("iteration,energy,lower_bound,elapsed_ms");
  int iteration_number = 0;
  for (const IterationReport& report : iteration_log.reports()) {
    std::println("{},{:.10g},,{:.3f}", ++iteration_number, report.energy, report.elapsed_ms);
  }
}

}  // namespace
}  // namespace stereobp

int main(int argc, char** argv) try {
  if (argc != 6) throw std::invalid_argument("usage: stereobp-naive-benchmark LEFT RIGHT LABELS ITERATIONS SPEED_UPS");
  stereobp::RunBenchmark(stereobp::io::ReadImagePair(argv[1], argv[2]).View(), std::stoi(argv[3]), std::stoi(argv[4]),
                         std::stoi(argv[5]));
  return 0;
} catch (const std::exception& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
