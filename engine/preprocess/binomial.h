// The separable binomial blur [1 4 6 4 1] / 16, which approximates a Gaussian with a standard deviation of 1. The edge
// filters share it. It works on padded images, whose rows replicate their end pixels so that loops need no bounds
// checks.
#pragma once

#include "engine/core/arena.h"
#include "engine/core/grayscale.h"
#include "engine/core/host_context.h"

namespace stereobp::preprocess {

inline constexpr int kMaxBinomialDilation = 16;

// The number of padding pixels on each side of a row.
inline constexpr int kRowPadding = 2 * kMaxBinomialDilation;

GrayView AllocatePaddedImage(BumpAllocator& allocator, int width, int height);

// Copies `source` into the padded image `destination`, and fills the padding.
void CopyToPaddedImage(GrayView source, GrayView destination, const HostContext& context);

// Blurs with taps that are `dilation` pixels apart, at most kMaxBinomialDilation. All three images must be padded.
// `destination` may equal `source`.
void BlurBinomial(GrayView source, int dilation, GrayView temporary, GrayView destination, const HostContext& context);

}  // namespace stereobp::preprocess
