#include "client/cli/files/frame_names.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <regex>
#include <set>

namespace stereobp::cli {
namespace {

constexpr char kDigits[] = "0123456789";
constexpr long double kMinUnixTimeS = 1e9;  // September 2001.
constexpr long double kMaxUnixTimeS = 4e9;  // October 2096.

bool IsDigit(char character) { return character >= '0' && character <= '9'; }

struct NumericField {
  long double value = 0;
  bool has_timestamp_syntax = false;
};

// `digits` are those after the decimal point, and may be empty.
long double ParseFraction(const std::string& digits) { return std::strtold(("0." + digits).c_str(), nullptr); }

std::vector<NumericField> ParseNumericFields(const std::string& name) {
  // After "_" or "-", a fraction is recognized by its length: milliseconds, microseconds or nanoseconds.
  static const std::string fraction_pattern = R"((?:(?:\.|[-_](?=(?:\d{3}){1,3}(?!\d)))(\d+))?)";
  // Groups 1 to 7: a date and time. Groups 8 and 9: Unix time in seconds. Groups 10 and 11: any other number.
  static const std::regex field_regex(
      R"(((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)[-_T ]([0-2]\d)[-_:.]?([0-5]\d)[-_:.]?([0-6]\d)(?!\d))" +
      fraction_pattern + R"(|([1-3]\d{9})(?!\d))" + fraction_pattern + R"(|(\d+)(?:\.(\d+))?)");
  std::vector<NumericField> fields;
  for (std::sregex_iterator iterator(name.begin(), name.end(), field_regex), end; iterator != end; ++iterator) {
    const std::smatch& match = *iterator;
    if (match[1].matched) {
      using std::chrono::hours, std::chrono::minutes, std::chrono::seconds, std::chrono::sys_days, std::chrono::year;
      const auto get_integer = [&](int group) { return std::stoi(match[group]); };
      const std::chrono::sys_seconds time = sys_days(year(get_integer(1)) / get_integer(2) / get_integer(3)) +
                                            hours(get_integer(4)) + minutes(get_integer(5)) + seconds(get_integer(6));
      fields.push_back({.value = static_cast<long double>(time.time_since_epoch().count()) + ParseFraction(match[7]),
                        .has_timestamp_syntax = true});
      continue;
    }
    const int group = match[8].matched ? 8 : 10;
    const long double integer = std::strtold(match.str(group).c_str(), nullptr);
    // A short integer after a letter is a camera index, as in cam0.0001.png.
    const bool follows_letter =
        match.position() > 0 && std::isalpha(name[match.position() - 1], std::locale::classic());
    const bool is_camera_index = follows_letter && match.length(group) == 1;
    if (match[group + 1].matched && is_camera_index) {
      fields.push_back({.value = integer});
      fields.push_back({.value = std::strtold(match.str(group + 1).c_str(), nullptr)});
    } else {
      fields.push_back({.value = integer + ParseFraction(match[group + 1]),
                        .has_timestamp_syntax = match[group + 1].matched || integer >= kMinUnixTimeS});
    }
  }
  return fields;
}

std::optional<long double> DetectUnixTimeUnit(long double value) {
  for (const long double units_per_second : {1.0L, 1e3L, 1e6L, 1e9L}) {
    if (value >= kMinUnixTimeS * units_per_second && value < kMaxUnixTimeS * units_per_second) return units_per_second;
  }
  return std::nullopt;
}

// Returns std::nullopt if two names have the same value at `field_index`, or if at most half of the names have one.
std::optional<Timestamps> CollectField(const std::vector<std::vector<NumericField>>& fields_by_name,
                                       size_t field_index) {
  Timestamps timestamps = {.values = std::vector<std::optional<long double>>(fields_by_name.size())};
  std::set<long double> distinct_values;
  for (size_t i = 0; i < fields_by_name.size(); ++i) {
    if (field_index >= fields_by_name[i].size()) continue;
    const NumericField& field = fields_by_name[i][field_index];
    if (!distinct_values.insert(field.value).second) return std::nullopt;
    timestamps.values[i] = field.value;
    timestamps.has_timestamp_syntax |= field.has_timestamp_syntax;
  }
  if (2 * distinct_values.size() <= fields_by_name.size()) return std::nullopt;
  timestamps.units_per_second = DetectUnixTimeUnit(*distinct_values.rbegin());
  return timestamps;
}

size_t GetCommonPrefixLength(const std::vector<std::string>& names) {
  size_t length = names.at(0).size();
  for (const std::string& name : names) {
    length = std::min<size_t>(length, std::ranges::mismatch(names[0], name).in1 - names[0].begin());
  }
  return length;
}

}  // namespace

std::vector<std::string> ExtractRelativeNames(const std::vector<std::filesystem::path>& files) {
  std::vector<std::string> names;
  names.reserve(files.size());
  for (std::filesystem::path file : files) names.push_back(file.replace_extension());
  const size_t directory_length = names.at(0).substr(0, GetCommonPrefixLength(names)).rfind('/') + 1;
  for (std::string& name : names) name.erase(0, directory_length);
  return names;
}

std::vector<std::string> ExtractVariableParts(std::vector<std::string> names) {
  if (names.size() == 1) {
    names[0].erase(names[0].find_last_of(kDigits) + 1);
    names[0].erase(0, names[0].find_last_not_of(kDigits) + 1);
    return names;
  }
  // Each pass removes the common prefix and reverses the strings, so the second pass removes the common suffix.
  for (int pass = 0; pass < 2; ++pass) {
    size_t prefix_length = GetCommonPrefixLength(names);
    if (std::ranges::any_of(names, [&](const std::string& name) { return IsDigit(name[prefix_length]); })) {
      prefix_length = names[0].substr(0, prefix_length).find_last_not_of(kDigits) + 1;
    }
    for (std::string& name : names) {
      name.erase(0, prefix_length);
      std::ranges::reverse(name);
    }
  }
  return names;
}

std::string RemoveLeadingZeros(const std::string& name) {
  std::string result;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_integer = result.empty() || !IsDigit(result.back());
    const bool starts_fraction = i >= 2 && name[i - 1] == '.' && IsDigit(name[i - 2]);
    if (name[i] != '0' || !IsDigit(name[i + 1]) || !starts_integer || starts_fraction) result += name[i];
  }
  return result;
}

std::optional<Timestamps> ExtractTimestamps(const std::vector<std::string>& names) {
  std::vector<std::vector<NumericField>> fields_by_name;
  fields_by_name.reserve(names.size());
  size_t field_count = 0;
  for (const std::string& name : names) {
    field_count = std::max(field_count, fields_by_name.emplace_back(ParseNumericFields(name)).size());
  }
  std::optional<Timestamps> selected;
  for (size_t field_index = 0; field_index < field_count; ++field_index) {
    std::optional<Timestamps> candidate = CollectField(fields_by_name, field_index);
    if (candidate && (!selected || candidate->has_timestamp_syntax || !selected->has_timestamp_syntax)) {
      selected = std::move(candidate);
    }
  }
  return selected;
}

}  // namespace stereobp::cli
