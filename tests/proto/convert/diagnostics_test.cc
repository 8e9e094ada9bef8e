#include "proto/convert/diagnostics.h"

#include <gtest/gtest.h>

#include <map>

namespace stereobp::convert {
namespace {

TEST(ConvertDiagnostics, EachCodeConvertsToTheCodeOfTheSameName) {
  const std::map<DiagnosticCode, v1::DiagnosticCode> codes = {
      {DiagnosticCode::kSwappedViews, v1::DIAGNOSTIC_CODE_SWAPPED_VIEWS},
      {DiagnosticCode::kRowsMisaligned, v1::DIAGNOSTIC_CODE_ROWS_MISALIGNED},
      {DiagnosticCode::kOutOfRange, v1::DIAGNOSTIC_CODE_OUT_OF_RANGE},
      {DiagnosticCode::kIdenticalViews, v1::DIAGNOSTIC_CODE_IDENTICAL_VIEWS},
      {DiagnosticCode::kBlankView, v1::DIAGNOSTIC_CODE_BLANK_VIEW},
      {DiagnosticCode::kCalibrationSize, v1::DIAGNOSTIC_CODE_CALIBRATION_SIZE},
      {DiagnosticCode::kUnrelatedViews, v1::DIAGNOSTIC_CODE_UNRELATED_VIEWS},
      {DiagnosticCode::kRecalibrationNeeded, v1::DIAGNOSTIC_CODE_RECALIBRATION_NEEDED},
      {DiagnosticCode::kBeyondInfinity, v1::DIAGNOSTIC_CODE_BEYOND_INFINITY}};
  EXPECT_EQ(codes.size(), v1::DiagnosticCode_MAX);
  for (const auto& [code, expected] : codes) EXPECT_EQ(ToMessage(Diagnostic{code}).code(), expected);
}

TEST(ConvertDiagnostics, NamesKnownAndUnknownCodes) {
  EXPECT_EQ(GetDiagnosticName(v1::DIAGNOSTIC_CODE_SWAPPED_VIEWS), "swapped_views");
  EXPECT_EQ(GetDiagnosticName(static_cast<v1::DiagnosticCode>(99)), "99");
}

TEST(ConvertDiagnostics, NeitherAWarningNorARejectionIsAnInvalidation) {
  v1::MatchResponse response;
  *response.add_diagnostics() = ToMessage(Diagnostic{.code = DiagnosticCode::kRecalibrationNeeded});
  EXPECT_EQ(FindInvalidationCause(response), nullptr);
  *response.add_diagnostics() = ToMessage(Diagnostic{.code = DiagnosticCode::kBlankView, .result_withheld = true});
  EXPECT_EQ(FindInvalidationCause(response), &response.diagnostics(1));
  response.mutable_status()->set_code(3);
  EXPECT_EQ(FindInvalidationCause(response), nullptr);
}

TEST(ConvertDiagnostics, ConvertsEveryFieldOfDrift) {
  const Drift drift{.pitch_deg = 1,
                    .roll_deg = 2,
                    .scale = 3,
                    .row_offset_px = 4,
                    .max_row_offset_px = 5,
                    .residual_px = 6,
                    .match_count = 7,
                    .corrected = true};
  EXPECT_EQ(ToMessage(drift).ShortDebugString(),
            "pitch_deg: 1 roll_deg: 2 scale: 3 row_offset_px: 4 max_row_offset_px: 5 residual_px: 6 match_count: 7 "
            "corrected: true");
}

}  // namespace
}  // namespace stereobp::convert
