// Parses lengths with units, as they appear in flags and calibration files. Each function returns meters, or
// std::nullopt if the text is malformed or the length is not positive.
#pragma once

#include <optional>
#include <string_view>

namespace stereobp::camera {

// Accepts a number with a unit, such as "120mm" or "0.12 m". The unit is required.
std::optional<double> ParseLength(std::string_view text);

// Accepts the name of a unit, such as "mm", or a length, such as the side of a chessboard square.
std::optional<double> ParseLengthUnit(std::string_view text);

// Describes the input of ParseLengthUnit, for error messages.
inline constexpr char kLengthUnitSyntax[] =
    "m, cm, mm, in, or the length of one unit, such as 25mm for a chessboard square";

}  // namespace stereobp::camera
