#include "server/flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <climits>
#include <cstdlib>
#include <format>

#include "server/base/resources.h"

namespace stereobp::server {
namespace {

constexpr int kUsageExitStatus = 2;
constexpr double kSecondsPerWeek = 7 * 24 * 3600;

// Replaces CLI::Range, which accepts NaN and wraps a negative number around to a large unsigned one.
CLI::Validator MakeRangeValidator(double min_value, double max_value) {
  const auto check = [=](const std::string& text) -> std::string {
    const double value = std::strtod(text.c_str(), nullptr);
    if (value >= min_value && value <= max_value) return "";
    return std::format("is {}, but must be from {:.16g} to {:.16g}", text, min_value, max_value);
  };
  return {check, ""};
}

void AddSizeFlag(CLI::App& app, const char* name, uint64_t& bytes, double min_value, double max_value,
                 const char* help) {
  app.add_option(name, bytes, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->check(MakeRangeValidator(min_value, max_value))
      ->type_name("SIZE")
      ->default_str(std::to_string(bytes / kMiB) + "MiB");
}

void AddSecondsFlag(CLI::App& app, const char* name, double& seconds, double min_value, const char* help) {
  app.add_option(name, seconds, help)->check(MakeRangeValidator(min_value, kSecondsPerWeek))->type_name("SECONDS");
}

// `names` is indexed by the values of `Enum`.
template <class Enum>
void AddEnumFlag(CLI::App& app, const char* name, Enum& value, const std::vector<std::string>& names,
                 const char* help) {
  const auto store_value = [&value, names](const std::string& text) {
    value = static_cast<Enum>(std::ranges::find(names, text) - names.begin());
  };
  app.add_option_function<std::string>(name, store_value, help)
      ->transform(CLI::IsMember(names, CLI::ignore_case))
      ->default_str(names.at(static_cast<size_t>(value)));
}

void AddServingFlags(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Serving");
  app.add_option("--listen", flags.listen_addresses, "Comma-separated gRPC addresses, each HOST:PORT or unix:PATH")
      ->delimiter(',')
      ->type_name("ADDRESS");
  app.add_option("--metrics-listen", flags.metrics_address, "Serve /metrics over HTTP on this address")
      ->type_name("ADDRESS");
  app.add_option("--health-listen", flags.health_address, "Also serve health checks on this address, without TLS")
      ->type_name("ADDRESS");
  app.add_option("--backend", flags.matchers.backend, "auto selects cuda if a GPU is usable, and otherwise cpu")
      ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case));
  app.add_option("--workers", flags.matchers.worker_count,
                 "Number of frames matched concurrently; default: 4 per GPU, or --cores + 1")
      ->check(MakeRangeValidator(1, 1024));
  app.add_option("--presets", flags.preset_directory, "Load each NAME.json in this directory as the preset NAME")
      ->type_name("DIRECTORY");
  app.add_option("--cores", flags.matchers.core_count, "Number of cores shared by the CPU workers")
      ->check(MakeRangeValidator(1, 1024));
  app.add_option("--max-vector-bits", flags.matchers.max_vector_bits,
                 "Maximum SIMD width of all code that runs on the CPU; 256 is AVX2")
      ->check(CLI::IsMember({128, 256, 512}));
  app.add_option("--meshes", flags.mesh_directory,
                 "Load the OBJ vehicle meshes in this directory, in addition to the built-in shapes")
      ->type_name("DIRECTORY");
  AddSecondsFlag(app, "--grace-period", flags.grace_period_s, 0.1, "Maximum time from SIGTERM to exit");
  AddSecondsFlag(app, "--hang-timeout", flags.hang_timeout_s, 0.1,
                 "Exit if a running frame makes no progress for this long");
  AddSecondsFlag(app, "--eviction-timeout", flags.limits.eviction_timeout_s, 0.1,
                 "Evict a call that has not sent or read for this long, if other calls need its resources");
  AddSecondsFlag(
      app, "--max-stream-age", flags.limits.max_stream_age_s, 0,
      "Ask clients to reconnect when a stream without a history or a drift correction reaches this age; 0 disables it");
  AddEnumFlag(app, "--log-level", flags.log_level, {"debug", "info", "warning", "error"},
              "Minimum level of logged events");
  AddEnumFlag(app, "--log-format", flags.log_format, {"text", "json"},
              "Format of the log, which has one line per event on standard error");
}

void AddLimitFlags(CLI::App& app, Flags& flags) {
  constexpr double kMaxLimit = 1e15;
  Limits& limits = flags.limits;
  app.option_defaults()->group("Limits");
  app.add_option("--max-pixels", limits.max_pixels, "Maximum width x height of one view")
      ->check(MakeRangeValidator(1, kMaxLimit));
  app.add_option("--max-disparities", limits.max_disparities, "Maximum number of disparities of a frame")
      ->check(MakeRangeValidator(1, kMaxDisparities));
  app.add_option("--max-work", limits.max_work, "Maximum pixels x disparities x iterations of a frame")
      ->check(MakeRangeValidator(1, kMaxLimit));
  AddSizeFlag(app, "--max-message-bytes", limits.max_message_bytes, 1024, INT_MAX,
              "Maximum request size; a larger request terminates its call");
  app.add_option("--max-streams", limits.max_streams, "Maximum number of open calls")
      ->check(MakeRangeValidator(1, 1e6));
  app.add_option("--max-stream-frames", flags.max_stream_frames,
                 "Maximum number of frames in flight per stream; default: max(16, 2 x --workers)")
      ->check(MakeRangeValidator(1, 1024));
  AddSizeFlag(app, "--max-stream-bytes", limits.max_stream_bytes, 1, kMaxLimit,
              "Maximum total size of a stream's frames in flight and their unsent responses");
  AddSizeFlag(app, "--max-memory", limits.max_host_memory_bytes, 32 * kMiB, kMaxLimit,
              "Maximum host memory; default: 3/4 of the machine's or the container's memory");
  AddSizeFlag(app, "--max-device-memory", limits.max_device_memory_bytes, 0, kMaxLimit,
              "Maximum memory per GPU; 0 is unlimited");
}

void AddAccessFlags(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Access");
  const auto add_file_flag = [&](const char* name, std::string& path, const char* help) {
    return app.add_option(name, path, help)
        ->check(CLI::Validator(CLI::ExistingFile).description(""))
        ->type_name("FILE");
  };
  CLI::Option* certificate =
      add_file_flag("--tls-cert", flags.tls.certificate, "Serve TLS with this PEM certificate chain");
  certificate->needs(add_file_flag("--tls-key", flags.tls.key, "PEM private key of --tls-cert")->needs(certificate));
  add_file_flag("--tls-client-ca", flags.tls.client_ca, "Require a client certificate signed by a CA in this PEM file")
      ->needs(certificate);
  add_file_flag("--token-file", flags.token_file,
                "Require a bearer token from this file (one per line) or from STEREOBP_TOKEN");
  app.add_flag("--no-auth", flags.no_auth, "Allow non-loopback addresses without tokens or client certificates");
  app.add_flag("--allow-plaintext-tokens", flags.allow_plaintext_tokens,
               "Allow tokens without TLS on non-loopback addresses, as behind a proxy or a service mesh that encrypts");
}

}  // namespace

std::expected<Flags, int> ParseFlags(int argc, const char* const* argv) {
  Flags flags;
  const HostResources host = GetHostResources();
  flags.matchers.core_count = host.core_count;
  flags.limits.max_host_memory_bytes = host.memory_bytes / 4 * 3;

  CLI::App app("Serves stereo depth over gRPC. A SIZE may have a unit, as in 512MiB.", "stereobp-server");
  app.option_defaults()->always_capture_default();
  AddServingFlags(app, flags);
  AddLimitFlags(app, flags);
  AddAccessFlags(app, flags);
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    option->envname("STEREOBP_" + absl::AsciiStrToUpper(absl::StrReplaceAll(option->get_single_name(), {{"-", "_"}})));
  }
  app.option_defaults()->group("Options");
  app.set_version_flag("--version", STEREOBP_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return std::unexpected(app.exit(error) == 0 ? 0 : kUsageExitStatus);
  }
  // A message may use only half of the network budget, which also covers read buffers and flow-control windows.
  flags.limits.max_message_bytes =
      std::min<uint64_t>(flags.limits.max_message_bytes, flags.limits.GetNetworkBudgetBytes() / 2);
  return flags;
}

}  // namespace stereobp::server
