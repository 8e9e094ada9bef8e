// Usage: with_remote_client ADDRESS LEFT.png RIGHT.png. Prints the size of the disparity map.
#include <stereobp/remote_client.h>

#include <print>

#include "../read_file.h"

int main(int /*argc*/, char** argv) {
  stereobp::v1::MatchRequest request;
  request.mutable_left()->set_format(stereobp::v1::PIXEL_FORMAT_PNG);
  request.mutable_left()->set_data(ReadFile(argv[2]));
  request.mutable_right()->set_format(stereobp::v1::PIXEL_FORMAT_PNG);
  request.mutable_right()->set_data(ReadFile(argv[3]));
  const auto response = stereobp::Connect({.address = argv[1]})->Match(std::move(request));
  std::println("{}x{}", response.disparity().width(), response.disparity().height());
}
