// Implements the conversions between image views and messages that stereobp/client.h declares.
#include "proto/convert/images.h"
#include "stereobp/client.h"

namespace stereobp {

v1::MatchRequest MakeRequest(const StereoPair& pair) {
  v1::MatchRequest request;
  convert::CopyImage(pair.left, *request.mutable_left());
  convert::CopyImage(pair.right, *request.mutable_right());
  return request;
}

ImageView View(const v1::Image& image) { return convert::ViewImage(image, "image"); }

}  // namespace stereobp
