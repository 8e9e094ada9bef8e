#include "engine/preprocess/canny.h"

#include <algorithm>
#include <cmath>

#include "engine/preprocess/binomial.h"

namespace stereobp::preprocess {
namespace {

// The gradient direction, quantized to 45 degrees. The main diagonal runs from the top left to the bottom right.
enum GradientDirection : uint8_t { kHorizontal, kVertical, kMainDiagonal, kAntiDiagonal };

// kWeak and kStrong are local maxima above the low and the high threshold. Hysteresis turns them into kEdge.
enum EdgeState : uint8_t { kNone, kWeak, kStrong, kEdge };

// The layout of the scratch memory. `magnitudes`, `directions` and `states` have a one-pixel border.
struct CannyBuffers {
  CannyBuffers(std::byte* scratch, int width, int height) : pitch(width + 2) {
    BumpAllocator allocator(scratch);
    const size_t bordered_size = pitch * (height + 2);
    blurred = AllocatePaddedImage(allocator, width, height);
    temporary = AllocatePaddedImage(allocator, width, height);
    magnitudes = MakeView(allocator.Allocate<float>(bordered_size, pitch + 1), width, height, pitch);
    directions = MakeView(allocator.Allocate<uint8_t>(bordered_size, pitch + 1), width, height, pitch);
    states = MakeView(allocator.Allocate<uint8_t>(bordered_size, pitch + 1), width, height, pitch);
    stack = allocator.Allocate<int32_t>(bordered_size);
    size_bytes = allocator.used_bytes();
  }

  ptrdiff_t pitch;
  GrayView blurred;
  GrayView temporary;
  BasicImageView<float> magnitudes;    // The squared magnitude of the Sobel gradient.
  BasicImageView<uint8_t> directions;  // GradientDirection.
  BasicImageView<uint8_t> states;      // EdgeState.
  int32_t* stack;                      // Offsets into `states`, for the flood fill.
  size_t size_bytes;
};

template <class T>
void ClearBorder(BasicImageView<T> image) {
  for (const int y : {-1, image.height}) std::fill_n(image.Row(y) - 1, image.pitch(), 0);
  for (int y = 0; y < image.height; ++y) image.Row(y)[-1] = image.Row(y)[image.width] = 0;
}

void ComputeGradientRow(GrayView image, int y, float* __restrict magnitudes, uint8_t* __restrict directions) {
  constexpr float kSectorTangent = 0.41421356F;  // tan(22.5 degrees).
  const uint16_t* const above = image.ClampedRow(y - 1);
  const uint16_t* const row = image.Row(y);
  const uint16_t* const below = image.ClampedRow(y + 1);
  for (int x = 0; x < image.width; ++x) {
    const int main_difference = below[x + 1] - above[x - 1];
    const int anti_difference = above[x + 1] - below[x - 1];
    const auto dx = static_cast<float>(main_difference + anti_difference + 2 * (row[x + 1] - row[x - 1]));
    const auto dy = static_cast<float>(main_difference - anti_difference + 2 * (below[x] - above[x]));
    magnitudes[x] = dx * dx + dy * dy;
    const int diagonal = dx * dy > 0 ? kMainDiagonal : kAntiDiagonal;
    const int non_horizontal = std::abs(dx) <= kSectorTangent * std::abs(dy) ? kVertical : diagonal;
    directions[x] = std::abs(dy) <= kSectorTangent * std::abs(dx) ? kHorizontal : non_horizontal;
  }
}

// Sets the states of row y to kNone, kWeak or kStrong. The thresholds are squared magnitudes. If two neighbors along
// the gradient are equal, the first in raster order is the maximum.
void SuppressNonMaxima(const CannyBuffers& buffers, int y, float low_threshold, float high_threshold) {
  const ptrdiff_t offsets[] = {1, buffers.pitch, buffers.pitch + 1, buffers.pitch - 1};  // By GradientDirection.
  const float* const magnitudes = buffers.magnitudes.Row(y);
  const uint8_t* const directions = buffers.directions.Row(y);
  uint8_t* __restrict const states = buffers.states.Row(y);
  for (int x = 0; x < buffers.states.width; ++x) {
    const ptrdiff_t offset = offsets[directions[x]];
    const float magnitude = magnitudes[x];
    const bool is_maximum = (magnitude > magnitudes[x - offset]) & (magnitude >= magnitudes[x + offset]);
    states[x] = is_maximum * ((magnitude > low_threshold) + (magnitude > high_threshold));
  }
}

// Flood-fills from every kStrong pixel through kWeak and kStrong pixels, setting them to kEdge.
void ApplyHysteresis(const CannyBuffers& buffers) {
  uint8_t* const states = buffers.states.data;
  const auto pitch = static_cast<int32_t>(buffers.pitch);
  int32_t* stack_top = buffers.stack;
  for (int32_t seed = 0; seed < pitch * buffers.states.height; ++seed) {
    if (states[seed] != kStrong) continue;
    states[seed] = kEdge;
    for (*stack_top++ = seed; stack_top != buffers.stack;) {
      const int32_t index = *--stack_top;
      for (const int32_t offset : {-pitch - 1, -pitch, 1 - pitch, -1, 1, pitch - 1, pitch, pitch + 1}) {
        if (states[index + offset] == kNone || states[index + offset] == kEdge) continue;
        states[index + offset] = kEdge;
        *stack_top++ = index + offset;
      }
    }
  }
}

// The Sobel kernel has a gain of 4, and one 8-bit gray level is 256.
float ConvertToSquaredMagnitude(double threshold) {
  return static_cast<float>(threshold * 4 * 256 * threshold * 4 * 256);
}

}  // namespace

size_t ComputeCannyBytes(int width, int height) { return CannyBuffers(nullptr, width, height).size_bytes; }

void DetectCannyEdges(GrayView image, double low_threshold, double high_threshold, GrayView edges,
                      const HostContext& context) {
  const CannyBuffers buffers(context.scratch, image.width, image.height);
  CopyToPaddedImage(image, buffers.blurred, context);
  BlurBinomial(buffers.blurred, 1, buffers.temporary, buffers.blurred, context);
  ClearBorder(buffers.magnitudes);
  ClearBorder(buffers.states);
  context.ForEachRow(image.height, [&](int y, int /*thread*/) {
    ComputeGradientRow(buffers.blurred, y, buffers.magnitudes.Row(y), buffers.directions.Row(y));
  });
  context.ForEachRow(image.height, [&](int y, int /*thread*/) {
    SuppressNonMaxima(buffers, y, ConvertToSquaredMagnitude(low_threshold), ConvertToSquaredMagnitude(high_threshold));
  });
  ApplyHysteresis(buffers);
  context.ForEachRow(image.height, [&](int y, int /*thread*/) {
    std::transform(buffers.states.Row(y), buffers.states.Row(y) + image.width, edges.Row(y),
                   [](uint8_t state) { return state == kEdge ? kWhite : 0; });
  });
}

}  // namespace stereobp::preprocess
