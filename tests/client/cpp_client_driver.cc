// Exposes the C++ client to the conformance suite. Usage:
//   cpp_client_driver settings
//   cpp_client_driver match|lossless|live ADDRESS WINDOW CONNECT_TIMEOUT_MS RECONNECT_TIMEOUT_MS TOKEN CA_PEM
// The second form reads MatchRequests from standard input and writes their MatchResponses to standard output, each
// preceded by its size as a native uint32. After a ServiceError, it prints the message and exits with the status code.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <print>
#include <string>
#include <thread>
#include <vector>

#include "client/cpp/remote/connection.h"

namespace stereobp {
namespace {

std::optional<v1::MatchRequest> ReadRequest() {
  uint32_t byte_count = 0;
  if (std::fread(&byte_count, sizeof byte_count, 1, stdin) != 1) return std::nullopt;
  std::string bytes(byte_count, '\0');
  v1::MatchRequest request;
  if (std::fread(bytes.data(), byte_count, 1, stdin) != 1 || !request.ParseFromString(bytes)) std::abort();
  return request;
}

void WriteResponse(const v1::MatchResponse& response) {
  const std::string bytes = response.SerializeAsString();
  const auto byte_count = static_cast<uint32_t>(bytes.size());
  std::fwrite(&byte_count, sizeof byte_count, 1, stdout);
  std::fwrite(bytes.data(), 1, byte_count, stdout);
  std::fflush(stdout);
}

// Exits without joining the sender, which may be blocked on standard input.
[[noreturn]] void ExitWithError(const ServiceError& error) {
  std::println(stderr, "{}", error.what());
  std::_Exit(error.Code());
}

void StreamRequests(Stream& stream) {
  const std::jthread sender([&] {
    try {
      while (std::optional<v1::MatchRequest> request = ReadRequest()) stream.Send(std::move(*request));
      stream.Close();
    } catch (const ServiceError&) {
      return;  // Receive throws the same error, after the results that precede it.
    }
  });
  try {
    while (const std::optional<FrameResult> result = stream.Receive()) WriteResponse(result->response);
  } catch (const ServiceError& error) {
    ExitWithError(error);
  }
}

void PrintChannelSettings() {
  const grpc::ChannelArguments arguments = client::MakeChannelArguments();
  const grpc_channel_args settings = arguments.c_channel_args();
  for (const grpc_arg& setting : std::span(settings.args, settings.num_args)) {
    const bool is_string = setting.type == GRPC_ARG_STRING;
    std::println("{}={}", setting.key, is_string ? setting.value.string : std::to_string(setting.value.integer));
  }
}

void RunDriver(const std::vector<std::string>& arguments) {
  const std::string& mode = arguments.at(0);
  if (mode == "settings") return PrintChannelSettings();
  ConnectOptions options = {.address = arguments.at(1),
                            .token = arguments.at(5),
                            .connect_timeout = std::chrono::milliseconds(std::stoi(arguments.at(3))),
                            .reconnect_timeout = std::chrono::milliseconds(std::stoi(arguments.at(4)))};
  if (!arguments.at(6).empty()) options.tls = {.trusted_certificates = arguments[6], .server_name = "localhost"};
  const std::unique_ptr<RemoteClient> client = Connect(options);
  if (mode != "match") {
    return StreamRequests(*client->OpenStream({.window = std::stoi(arguments[2]), .live = mode == "live"}));
  }
  try {
    while (std::optional<v1::MatchRequest> request = ReadRequest()) WriteResponse(client->Match(std::move(*request)));
  } catch (const ServiceError& error) {
    ExitWithError(error);
  }
}

}  // namespace
}  // namespace stereobp

int main(int argc, char** argv) {
  stereobp::RunDriver({argv + 1, argv + argc});
  std::fflush(stdout);
  std::_Exit(0);  // gRPC's teardown can take seconds.
}
