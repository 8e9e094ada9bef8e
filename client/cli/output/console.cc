#include "client/cli/output/console.h"

#include <format>
#include <iostream>

namespace stereobp::cli {

std::string EscapeControlCharacters(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    escaped += byte < ' ' || byte == 0x7F ? std::format("\\x{:02x}", byte) : std::string(1, character);
  }
  return escaped;
}

// This uses std::cerr because std::print throws on a write error.
void PrintMessage(std::string_view message) {
  std::cerr << std::format("stereobp: {}\n", EscapeControlCharacters(message));
}

}  // namespace stereobp::cli
