#include "engine/core/simd.h"

#include <gtest/gtest.h>

#include "stereobp/errors.h"

namespace stereobp {
namespace {

TEST(SelectSimdTarget, RespectsTheVectorWidthLimit) {
  EXPECT_EQ(SelectSimdTarget(128), SimdTarget::kBaseline);
  EXPECT_LE(GetVectorBits(SelectSimdTarget(256)), 256);
  EXPECT_EQ(SelectSimdTarget(512), GetSupportedSimdTargets().front());
  EXPECT_THROW(SelectSimdTarget(127), InvalidArgument);
}

TEST(SelectSimdVariant, FallsBackToTheNextCompiledVariantAndNeverExceedsTheTarget) {
  const int variants[] = {0, 1, 2};
  const auto select_variant = [&](SimdTarget target) {
    return SelectSimdVariant(target, &variants[0], &variants[1], &variants[2], nullptr);
  };
  EXPECT_EQ(select_variant(SimdTarget::kBaseline), 0);
  EXPECT_EQ(select_variant(SimdTarget::kAvx2), 1);
  EXPECT_EQ(select_variant(SimdTarget::kAvx512), 2);
  EXPECT_EQ(select_variant(SimdTarget::kAvx512Vbmi), 2);
}

}  // namespace
}  // namespace stereobp
