#include "client/cli/output/frame_error_log.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <format>
#include <span>
#include <utility>

#include "client/cli/messages.h"
#include "proto/convert/diagnostics.h"
#include "stereobp/client.h"

namespace stereobp::cli {
namespace {

// Returns the diagnostic's message, with the request's field names replaced by the command's flags, and its name.
std::string FormatDiagnostic(const v1::Diagnostic& diagnostic, bool is_invalidation) {
  const std::string message = absl::StrReplaceAll(diagnostic.message(), {{"min_disparity", "--min-disparity"},
                                                                         {"num_disparities", "--num-disparities"},
                                                                         {"auto_rectify", "--auto-rectify"}});
  return std::format("{}{} [{}]", message,
                     is_invalidation ? ". All pixels are marked unknown; pass --checks report to keep the result" : "",
                     convert::GetDiagnosticName(diagnostic.code()));
}

// Returns whether the response has a kFixed16 disparity map, as the command requests, without a known pixel.
bool HasOnlyUnknownPixels(const v1::MatchResponse& response) {
  if (response.disparity().format() != v1::PIXEL_FORMAT_FIXED16) return false;
  const ImageView disparity = View(response.disparity());
  for (int y = 0; y < disparity.height; ++y) {
    const std::span row(GetRow<int16_t>(disparity, y), disparity.width);
    if (std::ranges::any_of(row, [](int16_t value) { return value != kUnknownFixed16; })) return false;
  }
  return true;
}

}  // namespace

void FrameErrorLog::RecordOccurrence(const std::string& kind, const std::string& frame_name, const std::string& message,
                                     std::vector<std::string>& lines) {
  Occurrences& occurrences = occurrences_by_kind_[kind];
  occurrences.last_frame_name = frame_name;
  if (occurrences.frame_count++ > 0) return;
  lines.push_back(frame_name.empty() ? message : std::format("frame {}: {}", frame_name, message));
}

std::vector<std::string> FrameErrorLog::AddResponse(const std::string& frame_name, const v1::MatchResponse& response) {
  if (!IsOk(response) && !WasDropped(response) && response.diagnostics().empty()) {
    return AddError(frame_name, response.status().message());
  }
  std::vector<std::string> lines;
  if (response.geometry().views_exchanged() && !std::exchange(reported_exchanged_views_, true)) {
    lines.emplace_back("the calibration's second camera is on the left, so the outputs are aligned with its view");
  }
  for (const v1::Diagnostic& diagnostic : response.diagnostics()) {
    // An earlier warning with the same code must not suppress the report of an invalidation.
    const bool is_invalidation = diagnostic.result_withheld() && IsOk(response);
    const std::string kind = (is_invalidation ? "invalidated by " : "") + convert::GetDiagnosticName(diagnostic.code());
    RecordOccurrence(kind, frame_name, FormatDiagnostic(diagnostic, is_invalidation), lines);
  }
  if (!WasInvalidated(response) && HasOnlyUnknownPixels(response)) {
    RecordOccurrence(
        "no known pixel", frame_name,
        "no pixel has a known disparity: the views have no reliable match, or the disparity range, --mask, "
        "--min-confidence or the depth limits exclude every pixel",
        lines);
  }
  return lines;
}

std::vector<std::string> FrameErrorLog::AddError(const std::string& frame_name, const std::string& message) {
  std::vector<std::string> lines;
  RecordOccurrence(message, frame_name, message, lines);
  return lines;
}

std::vector<std::string> FrameErrorLog::SummarizeRepeats() const {
  std::vector<std::string> lines;
  for (const auto& [kind, occurrences] : occurrences_by_kind_) {
    if (occurrences.frame_count == 1) continue;
    lines.push_back(
        std::format("{} frames (last: {}): {}", occurrences.frame_count, occurrences.last_frame_name, kind));
  }
  return lines;
}

}  // namespace stereobp::cli
