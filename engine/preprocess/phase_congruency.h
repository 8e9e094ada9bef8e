// Phase congruency (Kovesi and Owens): an edge measure that is high where the image's frequency components are in phase
// at all scales. It is invariant to gain and offset.
//
// Four band-pass images, with wavelengths of about 7, 15, 30 and 60 pixels, are differences of binomial blurs. Each
// band has an even response, which is its value, and an odd response along each axis, which is its central difference
// over half a wavelength. The three form a monogenic signal: a vector whose length is the band's amplitude, and whose
// direction is its phase and orientation. This replaces a bank of oriented filters and their Fourier transforms.
//
// The congruency is Kovesi's measure, from 0 to 1. Each band contributes amplitude * (cos(a) - abs(sin(a))), where a is
// its angle to the sum of the bands. The noise energy, estimated from the frequencies above the finest band, is
// subtracted. The remainder is divided by the sum of the amplitudes, and weighted down where few bands respond.
#pragma once

#include <cstddef>

#include "engine/core/grayscale.h"
#include "engine/core/host_context.h"

namespace stereobp::preprocess {

// The size of the HostContext::scratch that ComputePhaseCongruency requires.
size_t ComputePhaseCongruencyBytes(int width, int height);

// Writes congruency * kWhite to `edges`, or 0 where the congruency is below `threshold`.
void ComputePhaseCongruency(GrayView image, double threshold, GrayView edges, const HostContext& context);

}  // namespace stereobp::preprocess
