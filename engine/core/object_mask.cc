#include <algorithm>

#include "engine/core/row_io.h"
#include "stereobp/objects.h"

namespace stereobp {
namespace {

// The Cityscapes and KITTI classes for car, truck and bus.
constexpr int kFirstVehicleClass = 26;
constexpr int kLastVehicleClass = 28;

}  // namespace

int ObjectMask::ValueAt(int x, int y) const {
  return labels.format == PixelFormat::kMono8 ? GetRow(labels, y)[x] : LoadPixel<uint16_t>(labels.Row(y), x);
}

bool ObjectMask::IsVehicle(int value) const {
  // 0xFFFF is the foreground of a binary 16-bit mask, not a class and an instance.
  const bool has_instance = value >= class_divisor && value != 0xFFFF;
  const int object_class = has_instance ? value / class_divisor : value;
  if (!classes.empty()) return std::ranges::contains(classes, static_cast<uint32_t>(object_class));
  return has_instance ? object_class >= kFirstVehicleClass && object_class <= kLastVehicleClass : value != 0;
}

}  // namespace stereobp
