// Value syntaxes that several flags use and CLI11 lacks. A malformed value throws InvalidArgument during parsing.
#pragma once

#include <google/protobuf/generated_enum_reflection.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdlib>
#include <format>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "client/cli/parameters/enum_names.h"
#include "engine/camera/calibration/length.h"
#include "engine/core/text.h"

namespace stereobp::cli {

[[noreturn]] inline void ThrowInvalidFlagValue(std::string_view flag, std::string_view text, std::string_view rule) {
  ThrowInvalidValue(flag, std::format("\"{}\"", text), rule);
}

// Accepts numbers from `min` to `max`. Unlike CLI::Range, it rejects NaN. CLI11 prefixes the message with the flag.
inline CLI::Validator MakeRangeValidator(double min, double max) {
  return {[min, max](const std::string& text) {
            const double value = std::strtod(text.c_str(), nullptr);
            return value >= min && value <= max ? ""
                                                : std::format("{} is outside the range {:g} to {:g}", text, min, max);
          },
          ""};
}

inline std::chrono::milliseconds ConvertToMilliseconds(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

// Returns the length in meters. `text` must include a unit.
inline double ParseLengthFlag(std::string_view flag, const std::string& text) {
  const std::optional<double> length_m = camera::ParseLength(text);
  if (!length_m) ThrowInvalidFlagValue(flag, text, "a positive length with a unit, such as 25mm or 0.12m");
  return *length_m;
}

// Adds a flag whose value is two positive integers, such as 1242x375.
inline CLI::Option* AddSizeFlag(CLI::App& app, const std::string& flag, int& width, int& height,
                                const std::string& description) {
  const auto parse = [flag, &width, &height](const std::string& text) {
    std::istringstream stream(text);
    char separator = 0;
    if (!(stream >> width >> separator >> height) || (separator != 'x' && separator != 'X') || !stream.eof() ||
        width < 1 || height < 1) {
      ThrowInvalidFlagValue(flag, text, "WIDTHxHEIGHT");
    }
  };
  return app.add_option_function<std::string>(flag, parse, description)->type_name("WxH");
}

// Adds a flag whose value is a fixed number of comma-separated numbers, one for each name in `syntax`, such as "X,Y".
// Integers must not be negative.
template <class Number>
CLI::Option* AddTupleFlag(CLI::App& app, const std::string& flag, std::vector<Number>& numbers,
                          const std::string& syntax, const std::string& description) {
  const auto parse = [flag, syntax, &numbers](const std::string& text) {
    const std::vector<std::string> tokens = CLI::detail::split(text, ',');
    if (tokens.size() != CLI::detail::split(syntax, ',').size()) ThrowInvalidFlagValue(flag, text, syntax);
    numbers.resize(tokens.size());
    for (size_t i = 0; i < tokens.size(); ++i) {
      std::istringstream stream(tokens[i]);
      if (!(stream >> numbers[i]) || !(stream >> std::ws).eof() ||
          (std::is_integral_v<Number> && tokens[i][0] == '-')) {
        ThrowInvalidFlagValue(flag, text, syntax);
      }
    }
  };
  return app.add_option_function<std::string>(flag, parse, description)->type_name(syntax);
}

// Adds a flag whose value is a protobuf enum value, spelled as enum_names.h describes.
template <class Enum>
CLI::Option* AddEnumFlag(CLI::App& app, const std::string& flag, Enum& value, const std::string& description) {
  const google::protobuf::EnumDescriptor* type = google::protobuf::GetEnumDescriptor<Enum>();
  const auto parse = [type, flag, &value](const std::string& text) {
    value = static_cast<Enum>(ParseEnumValue(*type, flag, text));
  };
  return app.add_option_function<std::string>(flag, parse, description)->type_name(FormatEnumChoices(*type));
}

}  // namespace stereobp::cli
