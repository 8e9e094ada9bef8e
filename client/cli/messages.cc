#include "client/cli/messages.h"

#include <google/protobuf/util/json_util.h>

#include <stdexcept>

#include "client/cli/files/disparity_files.h"
#include "engine/io/codec.h"
#include "proto/convert/diagnostics.h"
#include "proto/convert/images.h"
#include "proto/transport/status.h"
#include "stereobp/client.h"

namespace stereobp::cli {

v1::MatchRequest MakeMatchRequest(io::ImagePair pair, const v1::Params& params) {
  v1::MatchRequest request;
  *request.mutable_left() = convert::ToMessage(std::move(pair.left));
  *request.mutable_right() = convert::ToMessage(std::move(pair.right));
  *request.mutable_params() = params;
  request.mutable_outputs()->set_disparity_format(v1::PIXEL_FORMAT_FIXED16);
  return request;
}

v1::Image MakePngMessage(const Image& image) {
  v1::Image message;
  message.set_format(v1::PIXEL_FORMAT_PNG);
  message.set_data(io::EncodePng(image.view()));
  return message;
}

bool WasDropped(const v1::MatchResponse& response) {
  const transport::StatusCode code = transport::GetStatusCode(response.status());
  return code == transport::StatusCode::kAborted || code == transport::StatusCode::kDeadlineExceeded;
}

bool WasInvalidated(const v1::MatchResponse& response) { return convert::FindInvalidationCause(response) != nullptr; }

void CheckStatus(const v1::MatchResponse& response) {
  if (!IsOk(response)) throw std::runtime_error(response.status().message());
}

Image GetDisparity(const v1::MatchResponse& response) {
  CheckStatus(response);
  return ConvertDisparityToFloat(View(response.disparity()));
}

std::string FormatJson(const google::protobuf::Message& message, DefaultValues default_values) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = default_values == DefaultValues::kInclude;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error(status.ToString());
  json.erase(json.rfind('}') + 1);
  return json;
}

}  // namespace stereobp::cli
