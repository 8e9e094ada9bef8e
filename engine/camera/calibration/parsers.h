// Parses each of the three syntaxes of calibration files into a Document. The text may be untrusted, so the parsers
// bound their time and memory. Each takes text from NormalizeText, and throws InvalidArgument.
#pragma once

#include <string>
#include <string_view>

#include "engine/camera/calibration/document.h"

namespace stereobp::camera {

// Removes byte order marks, converts all line endings to "\n", and converts tabs and non-breaking spaces to spaces.
std::string NormalizeText(std::string_view text);

// Parses YAML, OpenCV's dialect of YAML, or JSON.
Document ParseYaml(const std::string& file_name, std::string_view text);

// Parses the XML form of OpenCV's FileStorage.
Document ParseXml(const std::string& file_name, std::string_view text);

// Parses `key=values`, `key: values`, or a key followed by lines of numbers, optionally under `[section]` lines. It has
// no syntax errors, so it can be tried on any file.
Document ParseKeyValueLines(const std::string& file_name, std::string_view text);

}  // namespace stereobp::camera
