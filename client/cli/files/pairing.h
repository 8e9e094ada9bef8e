// Finds the files of two image sequences that belong to the same frame: the left and right views, or views and masks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace stereobp::cli {

enum class PairingRule : uint8_t {
  kAuto,       // kTimestamp if the names of both sequences have timestamp syntax, and otherwise kNumber.
  kNumber,     // Equal names or, if there are none, equal variable parts. Leading zeros are ignored.
  kTimestamp,  // Equal names, and timestamps that are each other's nearest and within the tolerance.
  kOrder,      // Equal indices.
};

struct PairingOptions {
  PairingRule rule = PairingRule::kAuto;
  // In the unit of the timestamps. The default is a quarter of the median frame interval, and at most 10 ms if the
  // unit is known.
  std::optional<double> timestamp_tolerance = {};
};

struct FileSequence {
  std::filesystem::path input;               // The directory or pattern, for error messages.
  std::vector<std::filesystem::path> files;  // In natural order; never empty.
};

struct Pairing {
  // For each file of the first sequence, the index of the corresponding file of the second.
  std::vector<std::optional<size_t>> second_indices;
  std::vector<size_t> unpaired_second_indices = {};
  std::string criterion = {};  // Completes "paired by", as in "timestamp, within 0.01".
  long double max_timestamp_difference = 0;
};

// Throws InvalidArgument if no two files correspond, or if the rule is kOrder and the file counts differ.
Pairing PairFiles(const FileSequence& first, const FileSequence& second, const PairingOptions& options);

}  // namespace stereobp::cli
