// The cost-volume solvers' element-wise arithmetic on 16-bit lanes. Include it after core/vector_arithmetic-inl.h and
// in the same way; it also requires MulHigh and ShiftLeftSame. broadcast(n) returns a V with n in every lane.

// The data cost before CostPlan::gain is applied. It increases with `difference` and is at least 8192 when that equals
// CostPlan::cap, its maximum. `hamming_distance` is used only by the census cost.
template <DataCost kKind, class V, class Broadcast>
STEREOBP_VECTOR_FUNCTION V ComputeUnscaledCost(V difference, V hamming_distance, int shift,
                                               const Broadcast& broadcast) {
  if constexpr (kKind == DataCost::kCensusGradient) {
    // One cost unit of the banded solver is half a census bit, or a gradient difference of 32. It is 512 here.
    return Add(ShiftLeftSame(hamming_distance, 10), ShiftLeftSame(difference, 4));
  } else if constexpr (kKind == DataCost::kAbsoluteDifference) {
    return ShiftLeftSame(difference, shift);
  } else if constexpr (kKind == DataCost::kSquaredDifference) {
    return MulHigh(ShiftLeftSame(difference, shift), ShiftLeftSame(difference, shift));
  } else {
    // Eight terms of -log(1 - u) = u (1 + u / 2 + u^2 / 3 + ...): within 0.1% for u <= 0.5, and finite at u = 1.
    const V u = Add(difference, MulHigh(difference, broadcast(257)));
    V series = broadcast(16384 / 8);
    for (int term = 7; term >= 1; --term) series = Add(broadcast(16384 / term), MulHigh(u, series));
    return MulHigh(ShiftLeftSame(difference, shift), series);
  }
}

// `left` and `right` are 16-bit gray values or, for the census cost, results of ComputeFineGradient.
template <DataCost kKind, class V, class Broadcast>
STEREOBP_VECTOR_FUNCTION V ComputeVolumeCost(V left, V right, V hamming_distance, const CostPlan& plan,
                                             const Broadcast& broadcast) {
  const V difference = Min(AbsoluteDifference(left, right), broadcast(plan.cap));
  return MulHigh(ComputeUnscaledCost<kKind>(difference, hamming_distance, plan.shift, broadcast), broadcast(plan.gain));
}

// The horizontal Sobel response in units of 1/32 gray level, offset by 32768. The arguments are SmoothSobel of the
// columns to the left and right of the pixel.
template <class V, class Broadcast>
STEREOBP_VECTOR_FUNCTION V ComputeFineGradient(V left_column, V right_column, const Broadcast& broadcast) {
  return AverageRound(right_column, Sub(broadcast(0xffff), left_column));
}

// The Sobel edge magnitude, (|x response| + |y response|) / 2, saturated. The arguments are SmoothSobel of the columns
// to the left and right of the pixel, and of the rows above and below it.
template <class V, class Broadcast>
STEREOBP_VECTOR_FUNCTION V ComputeSobelMagnitude(V left, V right, V above, V below, const Broadcast& broadcast) {
  const V limit = broadcast(0x7fff);
  const V half_magnitude =
      Min(Add(Min(AbsoluteDifference(left, right), limit), Min(AbsoluteDifference(above, below), limit)), limit);
  return Add(half_magnitude, half_magnitude);
}

// One pass of the lower envelope for one label; see PenaltyPlan::GetPassCount.
template <class V>
STEREOBP_VECTOR_FUNCTION V ApplyEnvelopePass(V same, V before, V after, V penalty) {
  return Min(same, Add(Min(before, after), penalty));
}

// Converts the lower envelope to a message: subtracts its minimum over all labels and truncates at `cap`.
template <class V>
STEREOBP_VECTOR_FUNCTION V NormalizeMessage(V envelope, V minimum, V cap) {
  return Min(Sub(envelope, minimum), cap);
}
