// The matcher's element-wise arithmetic, written once for every vector type.
//
// V is a vector of unsigned lanes: a Highway vector on the CPU, or packed or plain integers in CUDA. The including file
// provides Min, Max, Add, Sub, SaturatedAdd, SaturatedSub and AverageRound for V, with Highway's semantics, and defines
// STEREOBP_VECTOR_FUNCTION as the function qualifiers. There is no include guard, because Highway compiles this file
// once per instruction set, inside that set's namespace.

template <class V>
STEREOBP_VECTOR_FUNCTION V AbsoluteDifference(V a, V b) {
  return Sub(Max(a, b), Min(a, b));
}

// The gray value of a pixel of the next coarser pyramid level, from the four pixels that it covers.
template <class V>
STEREOBP_VECTOR_FUNCTION V Average2x2(V top_left, V top_right, V bottom_left, V bottom_right) {
  return AverageRound(AverageRound(top_left, bottom_left), AverageRound(top_right, bottom_right));
}

// The smoothing half of a Sobel filter: (before + 2 * center + after) / 4.
template <class V>
STEREOBP_VECTOR_FUNCTION V SmoothSobel(V before, V center, V after) {
  return AverageRound(AverageRound(before, after), center);
}

template <class V>
STEREOBP_VECTOR_FUNCTION V ComputeGradientCost(V left_gradient, V right_gradient, V gradient_cap) {
  return Min(AbsoluteDifference(left_gradient, right_gradient), gradient_cap);
}

// The matching cost of two pixels from their census transforms: at most 63.
template <class V>
STEREOBP_VECTOR_FUNCTION V ComputeCensusCost(V hamming_distance, V gradient_cost) {
  return Add(Add(hamming_distance, hamming_distance), gradient_cost);
}

// The matching cost of two pixels from their learned descriptors: at most 63.
template <class V>
STEREOBP_VECTOR_FUNCTION V ComputeDescriptorCost(V hamming_distance, V gradient_cost, V max_hamming_distance) {
  return Add(Min(hamming_distance, max_hamming_distance), gradient_cost);
}

// The min-sum message for one slot. `same`, `before` and `after` are the sender's cost plus its incoming message, minus
// the minimum of that sum over all slots, in this slot and its two neighbors. The other arguments are the smoothness
// penalties. Saturation is harmless, because a saturated sum exceeds `jump`.
template <class V>
STEREOBP_VECTOR_FUNCTION V ComputeMessage(V same, V before, V after, V step_up, V step_down, V jump) {
  return Min(Min(same, jump), Min(SaturatedAdd(before, step_up), SaturatedAdd(after, step_down)));
}

// The same, for a step penalty that is equal in both directions.
template <class V>
STEREOBP_VECTOR_FUNCTION V ComputeMessage(V same, V before, V after, V step, V jump) {
  return Min(Min(same, jump), SaturatedAdd(Min(before, after), step));
}

// The data term of the column sweeps: the matching cost plus a quarter of each horizontal message. At full weight, the
// information from the rows would be counted again at every pixel of a column.
template <class V>
STEREOBP_VECTOR_FUNCTION V AddRowMessages(V cost, V from_left, V from_right, V zero) {
  return Add(cost, AverageRound(AverageRound(from_left, from_right), zero));
}

template <class V>
STEREOBP_VECTOR_FUNCTION V MedianOfThree(V a, V b, V c) {
  return Max(Min(a, b), Min(Max(a, b), c));
}

template <class V>
struct SortedThree {
  V low;
  V middle;
  V high;
};

template <class V>
STEREOBP_VECTOR_FUNCTION SortedThree<V> SortThree(V a, V b, V c) {
  const V low = Min(a, b);
  const V high = Max(a, b);
  return {Min(low, c), Max(low, Min(high, c)), Max(high, c)};
}

template <class V>
STEREOBP_VECTOR_FUNCTION V MedianOfNine(const SortedThree<V>& a, const SortedThree<V>& b, const SortedThree<V>& c) {
  return MedianOfThree(Max(Max(a.low, b.low), c.low), MedianOfThree(a.middle, b.middle, c.middle),
                       Min(Min(a.high, b.high), c.high));
}
