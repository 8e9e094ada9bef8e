// Converts between Image messages and the engine's image types.
#pragma once

#include <string_view>

#include "stereobp/camera.h"
#include "stereobp/image.h"
#include "stereobp/v1/stereo.pb.h"

namespace stereobp::convert {

v1::PixelFormat ToMessage(PixelFormat format);

// Moves the pixels into the message.
v1::Image ToMessage(Image image);

// Copies the pixels into `message`, with packed rows.
void CopyImage(const ImageView& view, v1::Image& message);

// The next two functions return a reference to the bytes of `message`, which is valid while the message is unchanged.
// `name` is the message's field name in errors.

// Throws InvalidArgument unless the format is an input format. The pipeline validates all other fields.
InputImage ViewInputImage(const v1::Image& message, std::string_view name);

// Throws InvalidArgument unless the format is a stereobp::PixelFormat and the size, stride and data are consistent.
ImageView ViewImage(const v1::Image& message, std::string_view name);

}  // namespace stereobp::convert
