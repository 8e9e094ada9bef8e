// A libFuzzer target that uses each input as a request to the real engine, as header values, and as a token file.
#include "tests/server/request_fuzzer.h"

#include <array>
#include <stdexcept>

#include "proto/transport/status.h"
#include "server/base/credentials.h"
#include "server/base/trace_context.h"
#include "tests/server/session/fake_call.h"
#include "tests/server/session/fake_frames.h"

namespace stereobp::test {
namespace {

void CheckInvariant(bool is_satisfied, const std::string& invariant) {
  if (!is_satisfied) throw std::logic_error(invariant);
}

void FuzzHeaders(std::string_view bytes) {
  const std::string trace_id = server::ParseTraceId(bytes);
  CheckInvariant(trace_id.empty() || trace_id.size() == 32, "a trace ID has 32 digits");
  server::TokenSet tokens;
  tokens.AddTokens("an-unguessable-token", "the fuzzer");
  CheckInvariant(!tokens.IsAuthorized(bytes), "only the configured token is authorized");
  try {
    tokens.AddTokens(bytes, "the fuzzer's token file");
  } catch (const std::runtime_error&) {
    return;
  }
  CheckInvariant(!tokens.IsAuthorized("Bearer "), "no token file authorizes an empty token");
}

// If the request's frame_id is 2, repeats the data of each image that has a stride until it fills the image's rows. A
// short input then remains valid when a mutation changes its dimensions, and can be large enough for the diagnostics.
std::string ExpandImageData(std::string_view bytes) {
  v1::MatchRequest request;
  if (!request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || request.frame_id() != 2)
    return std::string(bytes);
  const auto expand_image = [](v1::Image& image) {
    const uint64_t size =
        uint64_t{image.stride()} * image.height() * (image.format() == v1::PIXEL_FORMAT_NV12 ? 3 : 2) / 2;
    std::string& data = *image.mutable_data();
    if (data.empty() || size > 1 << 16) return;
    for (size_t i = 0; data.size() < size; ++i) data.push_back(static_cast<char>(data[i] * (i % 7 == 0 ? 5 : 1)));
  };
  if (request.has_left()) expand_image(*request.mutable_left());
  if (request.has_right()) expand_image(*request.mutable_right());
  if (request.has_ignore_mask()) expand_image(*request.mutable_ignore_mask());
  return request.SerializeAsString();
}

}  // namespace

int FuzzRequest(std::string_view bytes) {
  static server::SessionManager session_manager(server::MakeMatcherSet({.backend = "cpu", .worker_count = 1}),
                                                {.max_pixels = 4096, .max_work = 1 << 22}, server::Seconds(600));
  FuzzHeaders(bytes);
  const std::string expanded = ExpandImageData(bytes);
  bytes = expanded;
  FakeCall call(session_manager);
  const size_t split_offset = bytes.size() / 3;
  call.SendChunks(std::array{bytes.substr(0, split_offset), bytes.substr(split_offset)});
  v1::MatchResponse response;
  CheckInvariant(response.ParseFromString(call.ReceiveResponse().SerializeAsString()),
                 "a client can parse the response");
  const transport::StatusCode code = transport::GetStatusCode(response.status());
  CheckInvariant(code != transport::StatusCode::kInternal && code != transport::StatusCode::kUnavailable,
                 response.status().message());
  CheckInvariant((code == transport::StatusCode::kOk) == response.has_range(), "a response has a result or an error");
  v1::MatchRequest next_request = MakeFakeRequest(1);
  next_request.mutable_params();
  next_request.mutable_calibration();
  call.SendRequest(next_request);
  CheckInvariant(call.ReceiveResponse().has_disparity(), "the stream accepts the next request");
  return response.status().code();
}

}  // namespace stereobp::test

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stereobp::test::FuzzRequest({reinterpret_cast<const char*>(data), size});
  return 0;
}
