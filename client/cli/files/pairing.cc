#include "client/cli/files/pairing.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "client/cli/files/frame_names.h"
#include "stereobp/errors.h"

namespace stereobp::cli {
namespace {

using OptionalIndices = std::vector<std::optional<size_t>>;
using IndicesByTime = std::map<long double, size_t>;

bool HasAnyPair(const OptionalIndices& indices) {
  return std::ranges::any_of(indices, &std::optional<size_t>::has_value);
}

std::vector<size_t> ListUnpairedIndices(const OptionalIndices& paired_indices, size_t count) {
  std::set<size_t> unpaired_indices(std::from_range, std::views::iota(size_t{0}, count));
  for (const std::optional<size_t> index : paired_indices) {
    if (index) unpaired_indices.erase(*index);
  }
  return {std::from_range, unpaired_indices};
}

// A key that occurs twice, as in 1.png and 01.png, is ambiguous, so it maps to no index.
std::map<std::string, std::optional<size_t>> IndexByKey(const std::vector<std::string>& keys) {
  std::map<std::string, std::optional<size_t>> indices;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (const auto [entry, is_new] = indices.emplace(RemoveLeadingZeros(keys[i]), i); !is_new) entry->second.reset();
  }
  return indices;
}

OptionalIndices PairEqualKeys(const std::vector<std::string>& first_keys, const std::vector<std::string>& second_keys) {
  OptionalIndices indices(first_keys.size());
  std::map<std::string, std::optional<size_t>> second_indices = IndexByKey(second_keys);
  for (const auto& [key, first_index] : IndexByKey(first_keys)) {
    if (first_index) indices[*first_index] = second_indices[key];
  }
  return indices;
}

// Returns the relative names, with decimal commas replaced by points.
std::vector<std::string> ExtractPairingNames(const FileSequence& sequence) {
  std::vector<std::string> names = ExtractRelativeNames(sequence.files);
  for (std::string& name : names) std::ranges::replace(name, ',', '.');
  return names;
}

// Returns the variable parts of `names`. If most names have a number, the others, such as "preview", are unchanged and
// do not shorten the common prefix or suffix.
std::vector<std::string> ExtractFrameKeys(std::vector<std::string> names) {
  auto numbered_names = names | std::views::filter([](const std::string& name) {
                          return name.find_first_of("0123456789") != std::string::npos;
                        });
  std::vector<std::string> parts(std::from_range, numbered_names);
  if (2 * parts.size() <= names.size()) return ExtractVariableParts(std::move(names));
  std::ranges::move(ExtractVariableParts(std::move(parts)), numbered_names.begin());
  return names;
}

IndicesByTime IndexByTime(const Timestamps& timestamps) {
  IndicesByTime indices;
  for (size_t i = 0; i < timestamps.values.size(); ++i) {
    if (const std::optional<long double> time = timestamps.values[i]) indices.emplace(*time, i);
  }
  return indices;
}

// `indices` must not be empty.
const IndicesByTime::value_type& FindNearestTime(const IndicesByTime& indices, long double time) {
  const auto next = indices.lower_bound(time);
  if (next == indices.begin()) return *next;
  const auto previous = std::prev(next);
  return next != indices.end() && next->first - time < time - previous->first ? *next : *previous;
}

// Returns infinity for a single frame. Dropped frames lengthen intervals, so an even count yields the lower median.
long double ComputeMedianInterval(const IndicesByTime& indices) {
  std::vector<long double> intervals;
  for (const auto& [earlier, later] : indices | std::views::keys | std::views::pairwise) {
    intervals.push_back(later - earlier);
  }
  if (intervals.empty()) return std::numeric_limits<long double>::infinity();
  std::ranges::sort(intervals);
  return intervals[(intervals.size() - 1) / 2];
}

// Adds pairs for the files that `pairing` has left unpaired.
void PairNearestTimestamps(const Timestamps& first, const Timestamps& second, const PairingOptions& options,
                           Pairing& pairing) {
  constexpr long double kMaxDefaultToleranceS = 0.01;
  const IndicesByTime first_indices = IndexByTime(first);
  const IndicesByTime second_indices = IndexByTime(second);
  long double tolerance = std::min(ComputeMedianInterval(first_indices), ComputeMedianInterval(second_indices)) / 4;
  if (first.units_per_second) tolerance = std::min(tolerance, kMaxDefaultToleranceS * *first.units_per_second);
  if (std::isinf(tolerance)) tolerance = 0;
  if (options.timestamp_tolerance) tolerance = *options.timestamp_tolerance;
  pairing.criterion = std::format("timestamp, within {:g}", tolerance);

  const std::vector<size_t> unpaired_indices = ListUnpairedIndices(pairing.second_indices, second.values.size());
  for (const auto& [time, first_index] : first_indices) {
    const auto& [second_time, second_index] = FindNearestTime(second_indices, time);
    const long double difference = std::abs(second_time - time);
    if (pairing.second_indices[first_index] || !std::ranges::binary_search(unpaired_indices, second_index) ||
        difference > tolerance || FindNearestTime(first_indices, second_time).second != first_index) {
      continue;
    }
    pairing.second_indices[first_index] = second_index;
    pairing.max_timestamp_difference = std::max(pairing.max_timestamp_difference, difference);
  }
}

Pairing PairByOrder(const FileSequence& first, const FileSequence& second) {
  if (first.files.size() != second.files.size()) {
    throw InvalidArgument(std::format("--pair-by order requires equal file counts, but {} has {} and {} has {}",
                                      first.input.string(), first.files.size(), second.input.string(),
                                      second.files.size()));
  }
  return {.second_indices = {std::from_range, std::views::iota(size_t{0}, first.files.size())}, .criterion = "order"};
}

Pairing PairByName(const FileSequence& first, const FileSequence& second, const PairingOptions& options) {
  const std::vector<std::string> first_names = ExtractPairingNames(first);
  const std::vector<std::string> second_names = ExtractPairingNames(second);
  if (first_names == second_names) return PairByOrder(first, second);
  Pairing pairing = {.second_indices = PairEqualKeys(first_names, second_names), .criterion = "number"};
  if (std::ranges::all_of(pairing.second_indices, &std::optional<size_t>::has_value)) return pairing;

  if (options.rule != PairingRule::kNumber) {
    const std::optional<Timestamps> first_times = ExtractTimestamps(first_names);
    const std::optional<Timestamps> second_times = ExtractTimestamps(second_names);
    const bool is_required = options.rule == PairingRule::kTimestamp;
    if (first_times && second_times &&
        (is_required || (first_times->has_timestamp_syntax && second_times->has_timestamp_syntax))) {
      PairNearestTimestamps(*first_times, *second_times, options, pairing);
      return pairing;
    }
    if (is_required) {
      throw InvalidArgument(std::format("--pair-by timestamp requires a distinct number in each file name of {}",
                                        (first_times ? second : first).input.string()));
    }
  }
  if (!HasAnyPair(pairing.second_indices)) {
    pairing.second_indices = PairEqualKeys(ExtractFrameKeys(first_names), ExtractFrameKeys(second_names));
  }
  return pairing;
}

}  // namespace

Pairing PairFiles(const FileSequence& first, const FileSequence& second, const PairingOptions& options) {
  Pairing pairing =
      options.rule == PairingRule::kOrder ? PairByOrder(first, second) : PairByName(first, second, options);
  if (!HasAnyPair(pairing.second_indices)) {
    throw InvalidArgument(std::format(
        "no file of {} corresponds to one of {} by {}; the first files are {} and {}. Pass --pair-by order if both "
        "list the same frames, or --pair-by timestamp with a --pair-tolerance if the names are capture times",
        first.input.string(), second.input.string(), pairing.criterion, first.files[0].string(),
        second.files[0].string()));
  }
  pairing.unpaired_second_indices = ListUnpairedIndices(pairing.second_indices, second.files.size());
  return pairing;
}

}  // namespace stereobp::cli
