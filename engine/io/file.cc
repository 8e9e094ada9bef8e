#include "engine/io/file.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <format>
#include <map>
#include <memory>
#include <random>
#include <system_error>

#include "engine/core/text.h"
#include "stereobp/errors.h"

namespace stereobp::io {
namespace {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::system_error MakeFileError(const char* operation, const fs::path& path, int error_number = errno) {
  return {error_number, std::generic_category(), std::format("cannot {} {}", operation, path.string())};
}

constexpr char kDigits[] = "0123456789";

// Returns the digit sequence that starts at `offset`, which may be empty.
std::string_view GetDigits(std::string_view name, size_t offset) {
  return name.substr(offset, name.find_first_not_of(kDigits, offset) - offset);
}

// Returns the digits after the decimal point or comma at `offset`, or an empty string if there is none.
std::string_view GetFractionDigits(std::string_view name, size_t offset) {
  return offset < name.size() && (name[offset] == '.' || name[offset] == ',') ? GetDigits(name, offset + 1) : "";
}

// Returns whether the digits after a dot are an unpadded counter, as in cam0.9 and cam0.10, instead of a decimal
// fraction. Only a counter has trailing zeros and never a leading one. Fixed-width digits sort equally either way.
bool HasCounterAfterDot(const std::vector<fs::path>& paths) {
  bool has_trailing_zero = false;
  for (const fs::path& path : paths) {
    const std::string name = path.filename();
    for (size_t i = name.find_first_of(kDigits); i != std::string::npos; i = name.find_first_of(kDigits, i + 1)) {
      const std::string_view digits = GetFractionDigits(name, i + 1);
      if (digits.size() > 1 && digits.starts_with('0')) return false;
      has_trailing_zero |= digits.size() > 1 && digits.ends_with('0');
    }
  }
  return has_trailing_zero;
}

// Pads each number with zeros to a fixed length on both sides of its decimal point, so that lexicographic order equals
// numeric order.
std::string MakeNaturalSortKey(std::string_view name, bool parse_fractions) {
  std::string key;
  for (size_t i = 0; i < name.size();) {
    const std::string_view integer = GetDigits(name, i);
    if (integer.empty()) {
      key += name[i++];
      continue;
    }
    const std::string_view fraction = parse_fractions ? GetFractionDigits(name, i + integer.size()) : "";
    key += std::format("{:0>24}{:0<24}", integer, fraction);
    i += integer.size() + (fraction.empty() ? 0 : 1 + fraction.size());
  }
  return key;
}

}  // namespace

std::string ReadFile(const fs::path& path, size_t max_bytes) {
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw MakeFileError("read", path);
  // One byte more than the expected size, so that the first read of a regular file also detects its end.
  size_t capacity = (fs::is_regular_file(path) ? fs::file_size(path) : 4096) + 1;
  std::string contents;
  while (capacity <= max_bytes + 1 && contents.size() <= max_bytes) {
    const size_t offset = contents.size();
    contents.resize(capacity);
    contents.resize(offset + std::fread(&contents[offset], 1, capacity - offset, file.get()));
    if (std::ferror(file.get()) != 0) throw MakeFileError("read", path);
    if (contents.size() < capacity) return contents;
    capacity = std::min(2 * capacity, max_bytes + 1);
  }
  throw InvalidArgument(std::format("{} exceeds the size limit of {} bytes", path.string(), max_bytes));
}

std::string ReadTextFile(const fs::path& path) {
  const std::string text = ReadFile(path, 16 << 20);
  if (text.contains('\0')) {
    throw InvalidArgument(path.string() + " is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  }
  return std::string(StripByteOrderMark(text));
}

void WriteFile(const fs::path& path, std::string_view contents, std::string_view trailing_contents) {
  std::error_code ignored_error;  // If the directory cannot be created, fopen fails and that error is reported.
  fs::create_directories(path.parent_path(), ignored_error);
  const fs::path temporary_path =
      path.parent_path() / std::format(".stereobp-{}-{:x}", gettid(), std::random_device()());
  std::FILE* file = std::fopen(temporary_path.c_str(), "wbxe");
  if (file == nullptr) throw MakeFileError("write", path);
  const auto write_bytes = [&](std::string_view bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  };
  const bool is_written = write_bytes(contents) && write_bytes(trailing_contents);
  if (std::fclose(file) != 0 || !is_written || std::rename(temporary_path.c_str(), path.c_str()) != 0) {
    const int error_number = errno;
    fs::remove(temporary_path, ignored_error);
    throw MakeFileError("write", path, error_number);
  }
}

std::string GetLowercaseExtension(const fs::path& path) {
  std::string extension = path.extension();
  for (char& character : extension) character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  return extension;
}

void SortInNaturalOrder(std::vector<fs::path>& paths) {
  // The path itself breaks ties, such as between "1.png" and "01.png".
  std::multimap<std::pair<std::string, std::string>, fs::path> sorted;
  const bool parse_fractions = !HasCounterAfterDot(paths);
  for (const fs::path& path : paths) {
    sorted.emplace(std::pair(MakeNaturalSortKey(path.native(), parse_fractions), path.string()), path);
  }
  std::ranges::transform(sorted, paths.begin(), [](auto& entry) { return std::move(entry.second); });
}

std::vector<fs::path> ListDirectory(const fs::path& directory) {
  std::error_code error;
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    if (!entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
  }
  if (error) throw MakeFileError("list", directory, error.value());
  SortInNaturalOrder(paths);
  return paths;
}

}  // namespace stereobp::io
