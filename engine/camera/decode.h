// The decode stage: converts a request's images, in any InputFormat and StereoLayout, to formats that a Matcher reads.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "engine/camera/scratch_images.h"
#include "stereobp/pipeline.h"

namespace stereobp::camera {

// What DecodeFrame will produce.
struct InputDescription {
  ImageSize size;                            // Of one view.
  PixelFormat format = PixelFormat::kMono8;  // Of the decoded views.
  int bit_depth = 0;                         // As in StereoPair.
  bool has_color = false;
  bool is_compressed = false;  // At least one view is a PNG or JPEG file.
  size_t scratch_bytes = 0;    // An upper bound on the memory to decode the views, and any mask or label file.
};

// Validates the layout, the views, the ignore mask and the object labels. Reads only the header of a PNG or JPEG file,
// and allocates nothing that grows with the image size. Throws InvalidArgument.
InputDescription DescribeInput(const FrameRequest& request);

// All images have the size of one input view.
struct DecodedFrame {
  std::array<ImageView, 2> views;
  std::optional<ImageView> left_color = {};   // kRgb8.
  std::optional<ImageView> ignore_mask = {};  // kMono8; 255 where the request's mask is not 0.
  std::optional<ImageView> labels = {};       // kMono8 or kMono16.
};

struct DecodeOptions {
  bool exchange_views = false;  // The request's right view becomes views[0].
  bool decode_color = false;    // Set DecodedFrame::left_color.
  int max_threads = 1;          // With two or more, two files are decoded concurrently.
};

// Requires a request that DescribeInput accepts. Images that need no conversion remain views of the request's data.
// Throws InvalidArgument for a corrupt file.
DecodedFrame DecodeFrame(const FrameRequest& request, const DecodeOptions& options, ScratchImages& scratch);

}  // namespace stereobp::camera
