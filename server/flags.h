// The server's configuration. Each flag can also be set by an environment variable: --max-memory is
// STEREOBP_MAX_MEMORY.
#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "server/base/credentials.h"
#include "server/base/log.h"
#include "server/scheduling/matcher_set.h"
#include "server/session/limits.h"

namespace stereobp::server {

// The help text in flags.cc describes each field.
struct Flags {
  std::vector<std::string> listen_addresses = {"127.0.0.1:50051"};
  std::string metrics_address;
  std::string health_address;
  std::string mesh_directory;
  std::string preset_directory;
  MatcherSetOptions matchers;
  Limits limits;
  // Overrides limits.max_stream_frames, whose default depends on the number of workers.
  std::optional<int> max_stream_frames;
  double grace_period_s = 25;
  double hang_timeout_s = 30;
  TlsFiles tls;
  std::string token_file;
  bool no_auth = false;
  bool allow_plaintext_tokens = false;
  LogLevel log_level = LogLevel::kInfo;
  LogFormat log_format = LogFormat::kText;
};

// Returns the flags. If it prints the help text, the version or an error instead, it returns the exit status.
std::expected<Flags, int> ParseFlags(int argc, const char* const* argv);

}  // namespace stereobp::server
