// Operations on a probability distribution over one pixel's labels, shared by sum-product and mean field.
//
// Layout: one float per label, padded to a multiple of kLabelAlignment. Each lane owns one label. Sums are accumulated
// in the same order on every SIMD target and no multiply-add is fused, so all targets give bit-identical results.

using FloatTag = CappedTag<float, 8>;
using FloatVec = Vec<FloatTag>;

inline constexpr FloatTag kFloatTag;
inline constexpr RebindToSigned<FloatTag> kInt32Tag;
inline constexpr Rebind<uint16_t, FloatTag> kUint16Tag;
inline constexpr int kFloatLaneCount = MaxLanes(kFloatTag);
inline constexpr int kLabelAlignment = 8;
inline constexpr float kFloatPaddingCost = 1e30F;

constexpr int PadLabelCount(int label_count) { return CeilDiv(label_count, kLabelAlignment) * kLabelAlignment; }

// One float per label of one pixel.
struct alignas(64) LabelBuffer {
  float data[kMaxDisparities];
};

HWY_INLINE FloatVec LoadFloats(const float* values) { return LoadU(kFloatTag, values); }
HWY_INLINE void StoreFloats(FloatVec vector, float* values) { StoreU(vector, kFloatTag, values); }

// A packed probability is a 16-bit float with 5 exponent bits and 11 mantissa bits. It covers 2^-31 to 1.
inline constexpr int kPackedShift = 12;
inline constexpr int kPackedBias = (127 - 31) << 23;
inline constexpr uint16_t kPackedOne = 31 << 11;

HWY_INLINE void StorePacked(FloatVec probabilities, uint16_t* packed) {
  const auto bits = Sub(BitCast(kInt32Tag, probabilities), Set(kInt32Tag, kPackedBias - (1 << (kPackedShift - 1))));
  StoreU(DemoteTo(kUint16Tag, ShiftRight<kPackedShift>(bits)), kUint16Tag, packed);
}

HWY_INLINE FloatVec LoadPacked(const uint16_t* packed) {
  const auto bits = ShiftLeft<kPackedShift>(PromoteTo(kInt32Tag, LoadU(kUint16Tag, packed)));
  return BitCast(kFloatTag, Add(bits, Set(kInt32Tag, kPackedBias)));
}

// Stores get_vector(label) at output + label for each vector of labels, and returns the sum of all elements.
template <class GetVector>
HWY_INLINE float StoreAndSum(int padded_count, float* output, const GetVector& get_vector) {
  HWY_ALIGN float partial_sums[kLabelAlignment];
  for (int first = 0; first < kLabelAlignment; first += kFloatLaneCount) {
    FloatVec sum = Zero(kFloatTag);
    for (int label = first; label < padded_count; label += kLabelAlignment) {
      const FloatVec term = get_vector(label);
      StoreFloats(term, output + label);
      sum = Add(sum, term);
    }
    StoreFloats(sum, partial_sums + first);
  }
  const FixedTag<float, 4> half_tag;
  return GetLane(SumOfLanes(half_tag, Add(Load(half_tag, partial_sums), Load(half_tag, partial_sums + 4))));
}

// Returns 2^-min(exponent, 64) to five significant digits. `exponent` must be nonnegative.
HWY_INLINE FloatVec ComputeNegativeExp2(FloatVec exponent) {
  exponent = Min(exponent, Set(kFloatTag, 64));
  const auto rounded = NearestInt(exponent);
  const FloatVec x = Mul(Sub(ConvertTo(kFloatTag, rounded), exponent), Set(kFloatTag, std::numbers::ln2_v<float>));
  FloatVec series = Set(kFloatTag, 1.0F / 120);  // Taylor series of exp(x), in Horner form.
  for (const float coefficient : {1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = Add(Mul(series, x), Set(kFloatTag, coefficient));
  }
  return BitCast(kFloatTag, Sub(BitCast(kInt32Tag, series), ShiftLeft<23>(rounded)));
}

// Writes the weights exp(-(cost - min_cost) / temperature), whose maximum is 1, and returns their sum. `weights` may
// equal `costs`.
HWY_INLINE float ConvertCostsToWeights(const float* costs, int padded_count, float temperature, float* weights) {
  FloatVec min_cost = LoadFloats(costs);
  for (int label = kFloatLaneCount; label < padded_count; label += kFloatLaneCount) {
    min_cost = Min(min_cost, LoadFloats(costs + label));
  }
  min_cost = MinOfLanes(kFloatTag, min_cost);
  const FloatVec exponent_scale = Set(kFloatTag, std::numbers::log2e_v<float> / temperature);
  return StoreAndSum(padded_count, weights, [&](int label) {
    return ComputeNegativeExp2(Mul(Sub(LoadFloats(costs + label), min_cost), exponent_scale));
  });
}

// Loads integer data costs as floats, with kFloatPaddingCost in place of kPaddingCost.
HWY_INLINE FloatVec LoadDataCosts(const uint16_t* costs) {
  const auto integers = PromoteTo(kInt32Tag, LoadU(kUint16Tag, costs));
  return IfThenElse(RebindMask(kFloatTag, Eq(integers, Set(kInt32Tag, kPaddingCost))),
                    Set(kFloatTag, kFloatPaddingCost), ConvertTo(kFloatTag, integers));
}

// One float per label with `radius` zeros on each side, so that a convolution over the labels needs no bounds checks.
struct ConvolutionBuffer {
  ConvolutionBuffer(int padded_count, int radius) {
    std::fill_n(data() - radius, radius, 0.0F);
    std::fill_n(data() + padded_count, radius, 0.0F);
  }

  float* data() { return storage + kMaxDisparities; }

  // Returns the convolution with a symmetric kernel for the vector that starts at `label`. taps[i] is the kernel's
  // weight at distance i, for i from 0 to `radius`.
  HWY_INLINE FloatVec Convolve(int label, const float* taps, int radius) {
    const float* const center = data() + label;
    FloatVec sum = Mul(LoadFloats(center), Set(kFloatTag, taps[0]));
    for (int i = 1; i <= radius; ++i) {
      sum = Add(sum, Mul(Add(LoadFloats(center - i), LoadFloats(center + i)), Set(kFloatTag, taps[i])));
    }
    return sum;
  }

  alignas(64) float storage[3 * kMaxDisparities];
};

// Writes the most probable label of pixel (x, y), and its probability as the confidence. Ties go to the lowest label.
HWY_INLINE void WriteMostProbableLabel(const VolumePlan& plan, const float* weights, float weight_sum, int x, int y,
                                       const Solution& solution) {
  FloatVec max_weight = LoadFloats(weights);
  for (int label = kFloatLaneCount; label < plan.label_count; label += kFloatLaneCount) {
    max_weight = Max(max_weight, LoadFloats(weights + label));
  }
  max_weight = MaxOfLanes(kFloatTag, max_weight);
  int label = 0;
  while (AllFalse(kFloatTag, Eq(LoadFloats(weights + label), max_weight))) label += kFloatLaneCount;
  label += FindFirstTrue(kFloatTag, Eq(LoadFloats(weights + label), max_weight));
  const float* const peak = weights + label;
  solution.labels.Row(y)[x] = RefineLabel(
      plan, label, [&] { return std::array{std::log(peak[0] / peak[-1]), 0.0F, std::log(peak[0] / peak[1])}; });
  solution.confidence.Row(y)[x] = std::lrint(*peak / weight_sum * 255);
}
