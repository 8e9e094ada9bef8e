// The life cycle of a result's buffers. The stages write full-width images of the matched rows directly into the
// result; the encode stage then crops them in place, so an output is never copied to a second buffer.
#pragma once

#include <cstddef>

#include "engine/pipeline/frame_setup.h"
#include "stereobp/pipeline.h"

namespace stereobp::pipeline {

// Returns the size of the result's buffers at their largest, before EncodeOutputs shrinks or releases any.
size_t EstimateOutputBytes(const FrameSetup& setup);

// Returns a result with an uninitialized image of the matched rows for each output that is selected or is needed as an
// intermediate. `pool` may be null.
PipelineResult AllocateOutputs(const FrameSetup& setup, BufferPool* pool);

// Crops the images to the region, builds the point cloud if it is selected, and releases the unselected images.
void EncodeOutputs(const FrameSetup& setup, BufferPool* pool, PipelineResult& result);

}  // namespace stereobp::pipeline
