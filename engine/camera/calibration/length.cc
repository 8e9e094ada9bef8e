#include "engine/camera/calibration/length.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <cmath>
#include <string>
#include <utility>

namespace stereobp::camera {

std::optional<double> ParseLength(std::string_view text) {
  // A plural "s" is removed before the lookup, which turns "inches" into "inche".
  static constexpr std::pair<std::string_view, double> kUnits[] = {
      {"m", 1},       {"metre", 1},          {"meter", 1},
      {"cm", 0.01},   {"centimetre", 0.01},  {"centimeter", 0.01},
      {"mm", 0.001},  {"millimetre", 0.001}, {"millimeter", 0.001},
      {"in", 0.0254}, {"inch", 0.0254},      {"inche", 0.0254}};
  std::string normalized = absl::AsciiStrToLower(std::string(text));
  absl::StripAsciiWhitespace(&normalized);
  if (normalized.ends_with('s') && !normalized.ends_with("ms")) normalized.pop_back();
  for (const auto& [unit_name, unit_m] : kUnits) {
    double magnitude = 0;
    if (normalized.ends_with(unit_name) &&
        absl::SimpleAtod(normalized.substr(0, normalized.size() - unit_name.size()), &magnitude) && magnitude > 0 &&
        std::isnormal(magnitude * unit_m)) {
      return magnitude * unit_m;
    }
  }
  return std::nullopt;
}

std::optional<double> ParseLengthUnit(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  const bool is_unit_name = start != std::string_view::npos && absl::ascii_isalpha(text[start]);
  return ParseLength((is_unit_name ? "1 " : "") + std::string(text));
}

}  // namespace stereobp::camera
