#include "engine/preprocess/brightness.h"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace stereobp::preprocess {
namespace {

struct Brightness {
  double mean;
  double stddev;
};

Brightness MeasureBrightness(GrayView image, const HostContext& context) {
  // Integer sums make the result independent of the order in which the rows finish.
  std::atomic<uint64_t> sum = 0;
  std::atomic<uint64_t> square_sum = 0;
  context.ForEachRow(image.height, [&](int y, int /*thread*/) {
    const uint16_t* const row = image.Row(y);
    uint32_t row_sum = 0;
    uint64_t row_square_sum = 0;
    for (int x = 0; x < image.width; ++x) {
      const uint32_t value = row[x];
      row_sum += value;
      row_square_sum += static_cast<uint64_t>(value) * value;
    }
    sum += row_sum;
    square_sum += row_square_sum;
  });
  const double pixel_count = static_cast<double>(image.width) * image.height;
  const double mean = static_cast<double>(sum) / pixel_count;
  return {mean, std::sqrt(std::max(static_cast<double>(square_sum) / pixel_count - mean * mean, 0.0))};
}

void AdjustBrightness(GrayView image, Brightness current, Brightness target, const HostContext& context) {
  // A uniform image has no contrast to scale, so it gets only an offset.
  const auto gain = static_cast<float>(current.stddev < 1 ? 1 : target.stddev / current.stddev);
  const auto old_mean = static_cast<float>(current.mean);
  const auto new_mean = static_cast<float>(target.mean + 0.5);  // Adding 0.5 makes the conversion to int round.
  context.ForEachRow(image.height, [=](int y, int /*thread*/) {
    uint16_t* const row = image.Row(y);
    for (int x = 0; x < image.width; ++x) {
      row[x] = std::clamp(static_cast<int>((static_cast<float>(row[x]) - old_mean) * gain + new_mean), 0, 0xffff);
    }
  });
}

}  // namespace

void CompensateBrightness(GrayView left, GrayView right, const HostContext& context) {
  const Brightness left_brightness = MeasureBrightness(left, context);
  const Brightness right_brightness = MeasureBrightness(right, context);
  if (right_brightness.stddev <= left_brightness.stddev) {
    AdjustBrightness(right, right_brightness, left_brightness, context);
  } else {
    AdjustBrightness(left, left_brightness, right_brightness, context);
  }
}

}  // namespace stereobp::preprocess
