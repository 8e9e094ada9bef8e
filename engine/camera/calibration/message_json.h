// Parses the project's own calibration file, which is the JSON form of the Calibration message in
// proto/stereobp/v1/calibration.proto, without depending on protobuf.
//
// It accepts what protobuf's C++ JSON parser accepts, including that parser's extensions:
//   - field names in snake_case or lowerCamelCase, and enum values by name or number;
//   - numbers and booleans in quotes, and null for an unset field;
//   - unquoted keys, single-quoted strings and trailing commas;
//   - for a repeated field, a single number or nested arrays;
//   - duplicate keys: scalars are replaced, repeated fields concatenated and messages merged.
// tests/client/cpp/calibration_test.cc compares the two parsers, and fails if the message has a field that is not
// parsed here.
#pragma once

#include <string>
#include <string_view>

#include "stereobp/camera.h"

namespace stereobp::camera {

// Throws InvalidArgument for malformed JSON, an unknown field, a value of the wrong type or an undefined enum value.
// It does not validate the geometry. `file_name` is for error messages.
Calibration ParseMessageJson(const std::string& file_name, std::string_view json);

}  // namespace stereobp::camera
