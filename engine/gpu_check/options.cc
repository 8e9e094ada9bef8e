#include "engine/gpu_check/options.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdio>
#include <format>
#include <string_view>

#include "engine/core/text.h"
#include "stereobp/errors.h"

namespace stereobp::gpu_check {
namespace {

constexpr const char* kDescription =
    R"(For each size, verifies that every GPU step is bit-identical to the CPU's, and prints the time of each step, of a whole
frame, and of each launch configuration.
)";

constexpr const char* kFooter =
    R"(Without sizes, the preset runs at 640x480x64 and 1242x375x128. Without --preset either, the program runs balanced at
those sizes, 1242x375x496 (the default range), 1920x1080x256 and 3840x2160x512; fast, accurate and night at
1242x375x128; and classic with 7 iterations at 450x375x64 and 900x750x128.

Exit status: 0 if all results are equal, 1 for a mismatch or failure, and 2 for an invalid argument.)";

// Accepts only decimal digits, whereas CLI11's conversion would read a leading 0 as octal.
int ParseInteger(std::string_view name, std::string_view text, int min, int max) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc{} && end == text.end() && value >= min && value <= max) return value;
  ThrowInvalidValue(name, std::format("'{}'", text), std::format("an integer from {} to {}", min, max));
}

// `size` is WIDTHxHEIGHTxDISPARITIES.
BackendCheckCase ParseCheckCase(std::string_view size, Params params) {
  const size_t first = size.find_first_of("xX");
  const size_t last = size.find_last_of("xX");
  if (first == last) {
    ThrowInvalidValue("SIZE", std::format("'{}'", size), "WIDTHxHEIGHTxDISPARITIES, such as 1242x375x128");
  }
  params.num_disparities = ParseInteger("DISPARITIES", size.substr(last + 1), 1, kMaxDisparities);
  return {ParseInteger("WIDTH", size.substr(0, first), 1, kMaxImageSide),
          ParseInteger("HEIGHT", size.substr(first + 1, last - first - 1), 1, kMaxImageSide), params};
}

std::vector<Workload> MakeWorkloads(const std::optional<std::string>& preset, const std::vector<std::string>& sizes) {
  std::vector<Workload> workloads;
  const auto add_workloads = [&](std::string_view name, const Params& params, const std::vector<std::string>& list) {
    if (params.inference != Inference::kMinSum) {
      ThrowInvalidValue("--preset", name, "a preset with min-sum inference; other methods run only on the CPU");
    }
    for (const std::string& size : list) {
      workloads.push_back({std::format("{} {}", name, size), ParseCheckCase(size, params)});
    }
  };
  const std::string name = preset.value_or("balanced");
  add_workloads(name, PresetParams(name),
                sizes.empty() ? std::vector<std::string>{"640x480x64", "1242x375x128"} : sizes);
  if (preset || !sizes.empty()) return workloads;

  add_workloads(name, PresetParams(name), {"1242x375x496", "1920x1080x256", "3840x2160x512"});
  for (const char* other : {"fast", "accurate", "night"}) add_workloads(other, PresetParams(other), {"1242x375x128"});
  Params classic = PresetParams("classic");
  classic.iterations = 7;
  add_workloads("classic, 7 iterations,", classic, {"450x375x64", "900x750x128"});
  return workloads;
}

}  // namespace

std::optional<Options> ParseOptions(int argc, const char* const* argv) {
  Options options;
  std::string device = std::to_string(options.device);
  std::string repeat_count = std::to_string(options.repeat_count);
  std::optional<std::string> preset;
  std::vector<std::string> sizes;

  CLI::App app(kDescription, "stereobp-gpu-check");
  app.footer(kFooter);
  app.add_option("sizes", sizes, "Frame sizes, each as WIDTHxHEIGHTxDISPARITIES")->type_name("SIZE");
  app.add_option("--device", device, "Index of the GPU (default: 0)")->type_name("N")->take_last();
  app.add_option("--preset", preset, "Parameter preset (default: balanced)")->type_name("NAME")->take_last();
  app.add_option("--repeats", repeat_count, "Runs per time measurement (default: 100)")->type_name("N")->take_last();
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::fputs(app.help().c_str(), stdout);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(std::format("{}; --help lists the options", error.what()));
  }

  options.device = ParseInteger("--device", device, 0, 1000);
  options.repeat_count = ParseInteger("--repeats", repeat_count, 1, 10000);
  options.workloads = MakeWorkloads(preset, sizes);
  return options;
}

}  // namespace stereobp::gpu_check
