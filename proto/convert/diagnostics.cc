#include "proto/convert/diagnostics.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

#include "engine/core/text.h"
#include "proto/transport/status.h"

namespace stereobp::convert {

DiagnosticMode FromMessage(v1::Checks checks) {
  switch (checks) {
    case v1::CHECKS_UNSPECIFIED:
    case v1::CHECKS_ENFORCE:
      return DiagnosticMode::kEnforce;
    case v1::CHECKS_REPORT:
      return DiagnosticMode::kReport;
    case v1::CHECKS_OFF:
      return DiagnosticMode::kOff;
    default:
      ThrowInvalidValue("checks", std::to_string(checks), "CHECKS_ENFORCE, CHECKS_REPORT or CHECKS_OFF");
  }
}

v1::DisparityRange ToMessage(DisparityRange range) {
  v1::DisparityRange message;
  message.set_min_disparity(range.min);
  message.set_num_disparities(range.count);
  return message;
}

v1::Diagnostic ToMessage(const Diagnostic& diagnostic) {
  v1::Diagnostic message;
  message.set_code(static_cast<v1::DiagnosticCode>(diagnostic.code));
  message.set_message(diagnostic.message);
  message.set_row_offset_px(diagnostic.row_offset_px);
  if (diagnostic.suggested_range) *message.mutable_suggested_range() = ToMessage(*diagnostic.suggested_range);
  message.set_result_withheld(diagnostic.result_withheld);
  return message;
}

v1::Drift ToMessage(const Drift& drift) {
  v1::Drift message;
  message.set_pitch_deg(drift.pitch_deg);
  message.set_roll_deg(drift.roll_deg);
  message.set_scale(drift.scale);
  message.set_row_offset_px(drift.row_offset_px);
  message.set_max_row_offset_px(drift.max_row_offset_px);
  message.set_residual_px(drift.residual_px);
  message.set_match_count(drift.match_count);
  message.set_corrected(drift.corrected);
  return message;
}

std::string GetDiagnosticName(v1::DiagnosticCode code) {
  constexpr std::string_view kPrefix = "DIAGNOSTIC_CODE_";
  if (!v1::DiagnosticCode_IsValid(code)) return std::to_string(code);
  std::string name = v1::DiagnosticCode_Name(code).substr(kPrefix.size());
  for (char& character : name) character = static_cast<char>(std::tolower(character));
  return name;
}

const v1::Diagnostic* FindInvalidationCause(const v1::MatchResponse& response) {
  if (transport::GetStatusCode(response.status()) != transport::StatusCode::kOk) return nullptr;
  const auto cause = std::ranges::find_if(response.diagnostics(), &v1::Diagnostic::result_withheld);
  return cause == response.diagnostics().end() ? nullptr : &*cause;
}

}  // namespace stereobp::convert
