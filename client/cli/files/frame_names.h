// Extracts what identifies a frame from the paths of an image sequence: its name, its number or its timestamp.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace stereobp::cli {

// Returns each path without its extension and without the leading directories that all paths have in common.
std::vector<std::string> ExtractRelativeNames(const std::vector<std::filesystem::path>& files);

// Returns each name without the prefix and suffix that all names have in common. A digit sequence is never split. The
// variable part of a single name is its last digit sequence.
std::vector<std::string> ExtractVariableParts(std::vector<std::string> names);

// Removes the leading zeros of each integer in `name`. The digits after a decimal point are unchanged.
std::string RemoveLeadingZeros(const std::string& name);

struct Timestamps {
  // One per name, in the unit of the names, or in seconds for a date and time. A long double represents Unix time in
  // nanoseconds exactly. A name without a timestamp has no value.
  std::vector<std::optional<long double>> values;
  std::optional<long double> units_per_second = {};  // Known for Unix times and dates.
  // False if the values are integers of fewer than 10 digits, which may be frame numbers instead.
  bool has_timestamp_syntax = false;
};

// Selects a numeric field whose value differs in every name: the last one that has timestamp syntax, or else the last
// one. Timestamp syntax is a date and time, a decimal fraction, SECONDS_FRACTION, or an integer of 10 or more digits.
std::optional<Timestamps> ExtractTimestamps(const std::vector<std::string>& names);

}  // namespace stereobp::cli
