#include "engine/camera/calibration/document.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <format>

#include "stereobp/errors.h"

namespace stereobp::camera {
namespace {

// These limits bound the memory used for a file that consists only of keys. Longer keys and names are truncated.
constexpr size_t kMaxEntryCount = 100'000;
constexpr size_t kMaxKeyLength = 200;
constexpr size_t kMaxMemberNameLength = 100;

}  // namespace

std::string NormalizeName(std::string_view name) {
  std::string normalized;
  for (const char character : name) {
    if (absl::ascii_isalnum(character)) normalized += absl::ascii_tolower(character);
  }
  return normalized;
}

std::string MakeChildKey(const std::string& parent_key, const std::string& name) {
  if (parent_key.empty()) return name;
  return NormalizeName(name) == "data" ? parent_key : parent_key + "." + name.substr(0, kMaxMemberNameLength);
}

void Entry::AppendTokens(const std::string& text, const char* separators) {
  for (const auto token : absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty())) {
    tokens.emplace_back(token);
  }
}

bool Entry::StartsWithNumber() const {
  double number = 0;
  return !tokens.empty() && absl::SimpleAtod(tokens[0], &number);
}

std::string Entry::GetText() const { return absl::StrJoin(tokens, " "); }

std::string Entry::GetQuotedText() const { return std::format("\"{:.40}\"", GetText()); }

std::vector<double> Entry::ParseNumbers(std::initializer_list<size_t> allowed_counts) const {
  std::vector<double> numbers(tokens.size());
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!absl::SimpleAtod(tokens[i], &numbers[i]) || !std::isfinite(numbers[i])) {
      ThrowError(std::format("contains \"{:.40}\", which is not a finite number", tokens[i]));
    }
  }
  if (!std::ranges::contains(allowed_counts, numbers.size())) {
    ThrowError(std::format(
        "has {} numbers, but must have {}{}", numbers.size(), absl::StrJoin(allowed_counts, " or "),
        numbers.size() > std::max(allowed_counts) ? " (the decimal separator is a point, not a comma)" : ""));
  }
  return numbers;
}

void Entry::ThrowError(std::string_view problem) const {
  throw InvalidArgument(std::format("{}:{}: {} {}", file_name, line_number, key.empty() ? "the table" : key, problem));
}

Entry& Document::AddEntry(std::string key, int line_number) {
  if (entries_.size() == kMaxEntryCount) ThrowError(std::format("has more than {} keys", kMaxEntryCount));
  key.resize(std::min(key.size(), kMaxKeyLength));
  std::string normalized_key = NormalizeName(key);
  Entry entry = {.file_name = file_name_, .key = std::move(key), .line_number = line_number};
  return entries_.emplace(std::move(normalized_key), std::move(entry))->second;
}

const Entry* Document::Find(std::string_view key) const {
  const auto [begin, end] = entries_.equal_range(NormalizeName(key));
  if (begin == end) return nullptr;
  const Entry& first = begin->second;
  for (auto duplicate = std::next(begin); duplicate != end; ++duplicate) {
    if (duplicate->second.tokens != first.tokens) {
      duplicate->second.ThrowError(
          std::format("differs from {} on line {}; remove one of them", first.key, first.line_number));
    }
  }
  return &first;
}

const Entry* Document::FindFirst(const std::vector<std::string>& keys) const {
  for (const std::string& key : keys) {
    if (const Entry* entry = Find(key)) return entry;
  }
  return nullptr;
}

const Entry& Document::Get(std::string_view key) const {
  const Entry* entry = Find(key);
  if (entry == nullptr) ThrowError(std::format("is missing the key {}", key));
  return *entry;
}

std::vector<const Entry*> Document::ListEntries() const {
  std::vector<const Entry*> entries;
  entries.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) entries.push_back(&entry);
  std::ranges::stable_sort(entries, {}, &Entry::line_number);
  return entries;
}

void Document::ThrowError(std::string_view problem) const {
  throw InvalidArgument(std::format("{} {}", file_name_, problem));
}

}  // namespace stereobp::camera
