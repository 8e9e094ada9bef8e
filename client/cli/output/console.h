// Prints messages that may contain untrusted text, such as file names and server errors, to a terminal.
#pragma once

#include <string>
#include <string_view>

namespace stereobp::cli {

// Replaces each control character with a \xNN escape, which prevents terminal escape sequence injection.
std::string EscapeControlCharacters(std::string_view text);

// Prints "stereobp: MESSAGE", escaped, as one line on standard error. It is used for errors, warnings and notices, and
// does not throw if standard error is closed or full.
void PrintMessage(std::string_view message);

}  // namespace stereobp::cli
