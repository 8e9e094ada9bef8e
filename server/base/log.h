// The structured log: one line per event on standard error, as text or JSON.
//
// A separate thread writes the lines. If standard error blocks, the oldest queued lines are dropped and counted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "server/base/clock.h"

namespace stereobp::server {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarning, kError };
enum class LogFormat : uint8_t { kText, kJson };

// Starts the writer thread, and must be called before any other thread starts. Until then, LogEvent does nothing.
void InitializeLog(LogLevel min_level, LogFormat format);

struct LogField {
  std::string_view name;
  std::string_view value;  // Arbitrary bytes, which are truncated, quoted and escaped. Omitted if empty.
};

// Thread-safe, and never blocks.
void LogEvent(LogLevel level, std::string_view event, std::initializer_list<LogField> fields = {});

size_t GetDroppedLogLineCount();

// Waits until all lines have been written, for at most `timeout`.
void FlushLog(Seconds timeout);

}  // namespace stereobp::server
