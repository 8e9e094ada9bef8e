#include "client/cli/input/object_masks.h"

#include <format>
#include <map>
#include <utility>

#include "client/cli/messages.h"
#include "engine/io/color.h"
#include "engine/io/file.h"
#include "engine/io/image_files.h"
#include "proto/convert/params.h"
#include "stereobp/errors.h"

namespace stereobp::cli {

Image ReadObjectMask(const std::filesystem::path& path) {
  if (const std::string extension = io::GetLowercaseExtension(path);
      extension == ".jpg" || extension == ".jpeg" || extension == ".pfm") {
    throw InvalidArgument(
        std::format("the object mask {} must have a lossless integer format, such as PNG", path.string()));
  }
  Image image = io::ReadImage(path);
  if (image.format() != PixelFormat::kRgb8) return image;
  if (!io::HasColor(image)) return io::ConvertToGrayscale(std::move(image));
  std::map<std::string_view, size_t> labels_by_color = {{std::string_view("\0\0\0", 3), 0}};
  Image mask(image.size(), PixelFormat::kMono8);
  uint8_t* labels = mask.Row(0);
  for (size_t i = 0; i < image.size().pixel_count(); ++i) {
    const size_t label = labels_by_color.try_emplace({&image.bytes()[3 * i], 3}, labels_by_color.size()).first->second;
    if (label > UINT8_MAX) {
      throw InvalidArgument(std::format("the object mask {} has more than 255 non-black colors", path.string()));
    }
    labels[i] = static_cast<uint8_t>(label);
  }
  return mask;
}

v1::ObjectMask MakeObjectMaskMessage(const Image& mask, const LabelEncoding& encoding) {
  v1::ObjectMask message;
  *message.mutable_image() = MakePngMessage(mask);
  message.mutable_classes()->Assign(encoding.classes.begin(), encoding.classes.end());
  message.set_class_divisor(encoding.class_divisor);
  return message;
}

ObjectMask ViewObjectMask(const Image& mask, const LabelEncoding& encoding) {
  ObjectMask view = {.labels = mask.view(), .classes = encoding.classes};
  if (encoding.class_divisor != 0) view.class_divisor = static_cast<int>(encoding.class_divisor);
  return view;
}

bool HasOnlyNonVehicleLabels(const Image& mask, const LabelEncoding& encoding) {
  const ObjectMask view = ViewObjectMask(mask, encoding);
  bool has_nonzero_label = false;
  int previous_label = -1;
  for (int y = 0; y < mask.height(); ++y) {
    for (int x = 0; x < mask.width(); ++x) {
      const int label = view.ValueAt(x, y);
      if (std::exchange(previous_label, label) != label && view.IsVehicle(label)) return false;
      has_nonzero_label |= label != 0;
    }
  }
  return has_nonzero_label;
}

void CheckPlaneFittingEnabled(const v1::Params& params, std::string_view flag) {
  if (!convert::HasBuiltInPreset(params)) return;  // Only the server can resolve a custom preset.
  if (convert::ResolveParams(params).plane_iterations > 0) return;
  throw InvalidArgument(
      std::format("{} requires plane fitting, but plane_iterations is 0; use --preset accurate", flag));
}

}  // namespace stereobp::cli
