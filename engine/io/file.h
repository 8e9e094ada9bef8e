// Reads and writes whole files, and lists directories. Every error message includes the path. Operating system errors
// are thrown as std::system_error.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace stereobp::io {

// `path` may also be a pipe. Throws InvalidArgument if it has more than `max_bytes`.
std::string ReadFile(const std::filesystem::path& path, size_t max_bytes);

// Reads a UTF-8 file of at most 16 MiB and removes its byte order mark.
std::string ReadTextFile(const std::filesystem::path& path);

// Writes `contents` followed by `trailing_contents`, which avoids concatenating a header and a large body. Creates
// missing parent directories. The file is replaced atomically: a concurrent reader, or a reader after this process was
// killed, finds either the old file or the complete new one.
void WriteFile(const std::filesystem::path& path, std::string_view contents, std::string_view trailing_contents = "");

// The result includes the dot, as in ".png".
std::string GetLowercaseExtension(const std::filesystem::path& path);

// Sorts in natural order, in which numbers compare by value: "9.png" precedes "10.png", and "1.05.png" precedes
// "1.1.png".
void SortInNaturalOrder(std::vector<std::filesystem::path>& paths);

// Returns the entries of `directory` in natural order, except those whose names start with a dot.
std::vector<std::filesystem::path> ListDirectory(const std::filesystem::path& directory);

}  // namespace stereobp::io
