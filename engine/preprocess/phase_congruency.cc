#include "engine/preprocess/phase_congruency.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/preprocess/binomial.h"

namespace stereobp::preprocess {
namespace {

constexpr int kBandCount = 4;
static_assert(1 << kBandCount <= kMaxBinomialDilation);

// The spacing of the pixels from which the noise is estimated, along each axis.
constexpr int kNoiseSampleStride = 4;
// For white noise, the median absolute difference between the image and its first blur is 0.6 standard deviations, and
// the energy summed over all bands rarely exceeds one standard deviation.
constexpr float kNoiseEnergyPerMedian = 1.7F;
// Prevents division by zero in uniform regions. It is above the blurs' rounding error and well below one 12-bit level.
constexpr float kMinAmplitude = 2;

// The layout of the scratch memory.
struct PhaseCongruencyBuffers {
  PhaseCongruencyBuffers(std::byte* scratch, int width, int height) {
    BumpAllocator allocator(scratch);
    for (GrayView& scale : scales) scale = AllocatePaddedImage(allocator, width, height);
    temporary = AllocatePaddedImage(allocator, width, height);
    noise_samples = allocator.Allocate<uint16_t>(static_cast<size_t>(width / kNoiseSampleStride + 1) *
                                                 (height / kNoiseSampleStride + 1));
    size_bytes = allocator.used_bytes();
  }

  // scales[0] is the input and scales[i + 1] is a blur of scales[i]. Band i is scales[i + 1] - scales[i + 2].
  std::array<GrayView, kBandCount + 2> scales;
  GrayView temporary;
  uint16_t* noise_samples;
  size_t size_bytes;
};

// The monogenic signal of one band at one pixel.
struct Response {
  float even = 0;
  float odd_x = 0;
  float odd_y = 0;

  [[nodiscard]] float Dot(const Response& other) const {
    return even * other.even + odd_x * other.odd_x + odd_y * other.odd_y;
  }
};

// Evaluates one band along row y.
struct BandRow {
  BandRow(const PhaseCongruencyBuffers& buffers, int band, int y) : radius(2 << band) {
    for (int i = 0; i < 3; ++i) {
      fine[i] = buffers.scales[band + 1].ClampedRow(y + (i - 1) * radius);
      coarse[i] = buffers.scales[band + 2].ClampedRow(y + (i - 1) * radius);
    }
  }

  [[nodiscard]] Response ComputeResponse(int x) const {
    const auto get_value = [&](int row, int column) { return fine[row][column] - coarse[row][column]; };
    return {static_cast<float>(get_value(1, x)),
            0.5F * static_cast<float>(get_value(1, x + radius) - get_value(1, x - radius)),
            0.5F * static_cast<float>(get_value(2, x) - get_value(0, x))};
  }

  int radius;               // Of the central differences: about a quarter of the wavelength.
  const uint16_t* fine[3];  // Rows y - radius, y and y + radius.
  const uint16_t* coarse[3];
};

float EstimateNoiseEnergy(const PhaseCongruencyBuffers& buffers) {
  uint16_t* end = buffers.noise_samples;
  for (int y = 0; y < buffers.scales[0].height; y += kNoiseSampleStride) {
    for (int x = 0; x < buffers.scales[0].width; x += kNoiseSampleStride) {
      *end++ = std::abs(buffers.scales[0].Row(y)[x] - buffers.scales[1].Row(y)[x]);
    }
  }
  uint16_t* const median = buffers.noise_samples + (end - buffers.noise_samples) / 2;
  std::nth_element(buffers.noise_samples, median, end);
  return kNoiseEnergyPerMedian * static_cast<float>(*median);
}

// The loop is branch-free so that the compiler vectorizes it.
void ComputeCongruencyRow(const PhaseCongruencyBuffers& buffers, int y, float noise_energy, float threshold,
                          uint16_t* __restrict output) {
  const BandRow rows[kBandCount] = {{buffers, 0, y}, {buffers, 1, y}, {buffers, 2, y}, {buffers, 3, y}};
  const int width = buffers.scales[0].width;
  for (int x = 0; x < width; ++x) {
    Response bands[kBandCount];
    Response sum;
    for (int i = 0; i < kBandCount; ++i) {
      bands[i] = rows[i].ComputeResponse(x);
      sum = {sum.even + bands[i].even, sum.odd_x + bands[i].odd_x, sum.odd_y + bands[i].odd_y};
    }
    const float length = std::sqrt(sum.Dot(sum));
    const float inverse_length = 1 / (length + 1e-3F);
    float energy = length - noise_energy;  // The bands' amplitude * cos(a) terms sum to `length`.
    float amplitude_sum = kMinAmplitude;
    float max_amplitude = kMinAmplitude;
    for (const Response& band : bands) {
      const float squared_amplitude = band.Dot(band);
      const float projection = band.Dot(sum) * inverse_length;
      const float amplitude = std::sqrt(squared_amplitude);
      energy -= std::sqrt(std::abs(squared_amplitude - projection * projection));
      amplitude_sum += amplitude;
      max_amplitude = amplitude > max_amplitude ? amplitude : max_amplitude;
    }
    // The frequency spread is 0 if one band responds and 1 if all respond equally. Its weight is `ramp` clamped to the
    // range 0 to 1, and is 0.5 at a spread of 0.4.
    const float spread = (amplitude_sum / max_amplitude - 1) / (kBandCount - 1);
    const float ramp = 0.5F + 2.5F * (spread - 0.4F);
    const float weight = 0.5F * (1 + std::abs(ramp) - std::abs(ramp - 1));
    const float congruency = weight * energy / amplitude_sum;
    output[x] = static_cast<int>(congruency * kWhite) & (congruency >= threshold ? ~0 : 0);
  }
}

}  // namespace

size_t ComputePhaseCongruencyBytes(int width, int height) {
  return PhaseCongruencyBuffers(nullptr, width, height).size_bytes;
}

void ComputePhaseCongruency(GrayView image, double threshold, GrayView edges, const HostContext& context) {
  const PhaseCongruencyBuffers buffers(context.scratch, image.width, image.height);
  CopyToPaddedImage(image, buffers.scales[0], context);
  for (int i = 0; i <= kBandCount; ++i) {
    BlurBinomial(buffers.scales[i], 1 << i, buffers.temporary, buffers.scales[i + 1], context);
  }
  const float noise_energy = EstimateNoiseEnergy(buffers);
  context.ForEachRow(image.height, [&](int y, int /*thread*/) {
    ComputeCongruencyRow(buffers, y, noise_energy, static_cast<float>(threshold), edges.Row(y));
  });
}

}  // namespace stereobp::preprocess
