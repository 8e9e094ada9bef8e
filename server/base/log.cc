#include "server/base/log.h"

#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>
#include <google/protobuf/wrappers.pb.h>
#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <chrono>
#include <memory>
#include <string>
#include <thread>

namespace stereobp::server {
namespace {

constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};

// These two bound the memory of the queued lines.
constexpr size_t kMaxQueuedLines = 1024;
constexpr size_t kMaxValueBytes = 4096;

struct LogState {
  LogLevel min_level;
  LogFormat format;
  std::shared_ptr<spdlog::details::thread_pool> writer =
      std::make_shared<spdlog::details::thread_pool>(kMaxQueuedLines, /*threads_n=*/1);
  std::shared_ptr<spdlog::async_logger> logger = std::make_shared<spdlog::async_logger>(
      "", std::make_shared<spdlog::sinks::stderr_sink_st>(), writer, spdlog::async_overflow_policy::overrun_oldest);
};

// Never destroyed, because the destructor would wait for a blocked writer thread.
LogState* log_state = nullptr;

// Returns `text` as a JSON string literal. The text format uses it too, because it has no line breaks or control
// characters.
std::string QuoteString(std::string_view text) {
  google::protobuf::StringValue value;
  value.set_value(std::string(text.substr(0, kMaxValueBytes)));
  std::string quoted;
  return google::protobuf::util::MessageToJsonString(value, &quoted).ok() ? quoted : "\"?\"";
}

}  // namespace

void InitializeLog(LogLevel min_level, LogFormat format) {
  log_state = new LogState{min_level, format};
  log_state->logger->set_pattern("%v");
  // Protobuf would print an unstructured line for each malformed request, which already receives an error status.
  google::protobuf::SetLogHandler(nullptr);
}

void LogEvent(LogLevel level, std::string_view event, std::initializer_list<LogField> fields) {
  if (log_state == nullptr || level < log_state->min_level) return;
  using google::protobuf::util::TimeUtil;
  const std::string time = TimeUtil::ToString(TimeUtil::MillisecondsToTimestamp(
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1)));
  const std::string level_name = kLevelNames.at(static_cast<size_t>(level));
  const bool is_json = log_state->format == LogFormat::kJson;
  std::string line = is_json
                         ? R"({"time":")" + time + R"(","level":")" + level_name + R"(","event":)" + QuoteString(event)
                         : time + " " + level_name + " " + std::string(event);
  for (const LogField& field : fields) {
    if (field.value.empty()) continue;
    line.append(is_json ? ",\"" : " ")
        .append(field.name)
        .append(is_json ? "\":" : "=")
        .append(QuoteString(field.value));
  }
  if (is_json) line.append("}");
  log_state->logger->log(spdlog::level::info, spdlog::string_view_t(line));
}

size_t GetDroppedLogLineCount() { return log_state == nullptr ? 0 : log_state->writer->overrun_counter(); }

void FlushLog(Seconds timeout) {
  if (log_state == nullptr) return;
  // The writer dequeues this request only after it has written the last line.
  log_state->logger->flush();
  const Clock::time_point deadline = AddDuration(Clock::now(), timeout);
  while (log_state->writer->queue_size() > 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace stereobp::server
