// Mean-field inference in a fully connected CRF (Krähenbühl and Koltun).
//
// The pairwise cost of any two pixels is the penalty for their labels times the sum of two kernels: a Gaussian of their
// distance, and a bilateral kernel of their distance and intensity difference. Each kernel is normalized symmetrically,
// by the square roots of its sums at both pixels, and multiplied by its weight. That weight is therefore approximately
// the equivalent number of grid neighbors. Each iteration sets every pixel's distribution proportional to
// exp(-expected cost / temperature), given the distributions of all other pixels.
//
// Layout: beliefs are [y][x][label] packed probabilities. Each lane owns one label, and each task a group of rows.

class MeanFieldSolver {
 public:
  // If `scratch` is null, only scratch_bytes() may be called.
  MeanFieldSolver(const VolumePlan& plan, std::byte* scratch)
      : plan_(plan), padded_count_(PadLabelCount(plan.label_count)) {
    BumpAllocator allocator(scratch);
    const size_t pixel_count = static_cast<size_t>(plan.width) * plan.height;
    for (size_t i = 0; i < kernels_.size(); ++i) {
      const auto [weight, sigma_px, sigma_gray] = plan.kernels[i];
      if (weight == 0) continue;
      kernels_[i] = {BilateralGrid(plan.width, plan.height, padded_count_, sigma_px, sigma_gray, allocator),
                     static_cast<float>(weight), allocator.Allocate<float>(pixel_count)};
    }
    beliefs_ = allocator.Allocate<uint16_t>(pixel_count * padded_count_);
    taps_ = allocator.Allocate<float>(plan.penalty.radius + 1);
    row_energies_ = allocator.Allocate<double>(plan.height);
    scratch_bytes_ = allocator.used_bytes();
  }

  [[nodiscard]] size_t scratch_bytes() const { return scratch_bytes_; }

  void Solve(const Problem& problem, const Solution& solution, IterationLog& iteration_log,
             const HostContext& context) {
    problem_ = &problem;
    context_ = &context;
    for (int i = 0; i <= plan_.penalty.radius; ++i) taps_[i] = plan_.penalty.cap[0] - plan_.penalty.GetPenalty(0, i);
    UpdateBeliefs(/*use_pairwise=*/false, plan_.iteration_count == 0 ? &solution : nullptr);
    if (plan_.iteration_count > 0) ComputeNormalizers();
    for (int iteration = 0; iteration < plan_.iteration_count; ++iteration) {
      FilterDistributions(nullptr);
      UpdateBeliefs(/*use_pairwise=*/true,
                    plan_.tracks_energy || iteration + 1 == plan_.iteration_count ? &solution : nullptr);
      if (iteration_log.FinishIteration([&] { return IterationLog::Energy{ComputeEnergy(solution)}; })) break;
    }
  }

 private:
  struct Kernel {
    BilateralGrid grid;
    float weight;
    float* normalizers;  // Per pixel: 1 / sqrt(the kernel's sum at that pixel).
  };

  [[nodiscard]] size_t GetPixelIndex(int x, int y) const { return static_cast<size_t>(y) * plan_.width + x; }

  // Returns a function from a label to the vector of the pixel's distribution that starts there, times `factor`. The
  // distribution is the pixel's belief or, if `labeling` is not null, one-hot at the pixel's label.
  [[nodiscard]] HWY_INLINE auto GetDistribution(int x, int y, float factor, const Solution* labeling) const {
    const uint16_t* const belief = beliefs_ + GetPixelIndex(x, y) * padded_count_;
    const int selected = labeling == nullptr ? -1 : RoundLabel(labeling->labels.Row(y)[x]);
    return [=](int label) {
      if (selected < 0) return Mul(LoadPacked(belief + label), Set(kFloatTag, factor));
      return IfThenElseZero(Eq(Iota(kFloatTag, 0), Set(kFloatTag, selected - label)), Set(kFloatTag, factor));
    };
  }

  // Loads the distributions of all pixels (see GetDistribution) into each kernel's grid.
  HWY_NOINLINE HWY_FLATTEN void FilterDistributions(const Solution* labeling) const {
    for (const std::optional<Kernel>& kernel : kernels_) {
      if (!kernel) continue;
      kernel->grid.SplatAndBlur(problem_->guide, *context_, [&](int x, int y) {
        return GetDistribution(x, y, kernel->normalizers[GetPixelIndex(x, y)], labeling);
      });
    }
  }

  // Each belief sums to 1, so filtering the beliefs with unit normalizers gives the kernel sums.
  void ComputeNormalizers() const {
    for (const std::optional<Kernel>& kernel : kernels_) {
      if (kernel) std::fill_n(kernel->normalizers, GetPixelIndex(0, plan_.height), 1.0F);
    }
    FilterDistributions(nullptr);
    context_->ForEachRow(plan_.height, [&](int y, int /*thread*/) {
      LabelBuffer sums;
      for (const std::optional<Kernel>& kernel : kernels_) {
        for (int x = 0; kernel && x < plan_.width; ++x) {
          std::fill_n(sums.data, padded_count_, 0.0F);
          kernel->grid.AccumulateSlice(x, y, problem_->guide.Row(y)[x], 1, sums.data);
          const float sum =
              StoreAndSum(padded_count_, sums.data, [&](int label) { return LoadFloats(sums.data + label); });
          kernel->normalizers[GetPixelIndex(x, y)] = 1 / std::sqrt(sum);
        }
      }
    });
  }

  // Writes the incoming message of pixel (x, y): for each label, the kernel-weighted sum of its probability at all
  // other pixels. Returns the sum over the labels. FilterDistributions(labeling) must have run.
  HWY_INLINE float ComputeMessage(int x, int y, const Solution* labeling, float* message) const {
    for (int label = 0; label < padded_count_; label += kFloatLaneCount) StoreFloats(Zero(kFloatTag), message + label);
    float self_weight = 0;
    for (const std::optional<Kernel>& kernel : kernels_) {
      if (!kernel) continue;
      const float normalizer = kernel->normalizers[GetPixelIndex(x, y)];
      const float factor = kernel->weight * normalizer;
      self_weight +=
          factor * normalizer * kernel->grid.AccumulateSlice(x, y, problem_->guide.Row(y)[x], factor, message);
    }
    const auto get_self_term = GetDistribution(x, y, self_weight, labeling);
    return StoreAndSum(padded_count_, message,
                       [&](int label) { return Sub(LoadFloats(message + label), get_self_term(label)); });
  }

  // A label's expected penalty is cap * sum(message) minus the convolution of the message with taps_. The first term is
  // equal for all labels, so it is omitted.
  HWY_NOINLINE HWY_FLATTEN void UpdateRow(int y, bool use_pairwise, const Solution* solution) const {
    const int radius = plan_.penalty.radius;
    ConvolutionBuffer message(padded_count_, radius);
    LabelBuffer values;
    for (int x = 0; x < plan_.width; ++x) {
      ReportPixelProgress(x);
      if (use_pairwise) ComputeMessage(x, y, nullptr, message.data());
      for (int label = 0; label < padded_count_; label += kFloatLaneCount) {
        const FloatVec cost = LoadDataCosts(problem_->GetCosts(x, y) + label);
        StoreFloats(use_pairwise ? Sub(cost, message.Convolve(label, taps_, radius)) : cost, values.data + label);
      }
      const float weight_sum = ConvertCostsToWeights(values.data, padded_count_, plan_.temperature, values.data);
      for (int label = 0; label < padded_count_; label += kFloatLaneCount) {
        StorePacked(Mul(LoadFloats(values.data + label), Set(kFloatTag, 1 / weight_sum)),
                    beliefs_ + GetPixelIndex(x, y) * padded_count_ + label);
      }
      if (solution != nullptr) WriteMostProbableLabel(plan_, values.data, weight_sum, x, y, *solution);
    }
  }

  // Also writes the most probable labels if `solution` is not null.
  void UpdateBeliefs(bool use_pairwise, const Solution* solution) const {
    context_->ForEachRow(plan_.height, [&](int y, int /*thread*/) { UpdateRow(y, use_pairwise, solution); });
  }

  // Returns the energy of the labels in `solution`, counting each pixel pair once.
  [[nodiscard]] double ComputeEnergy(const Solution& solution) const {
    FilterDistributions(&solution);
    context_->ForEachRow(plan_.height, [&](int y, int /*thread*/) {
      ConvolutionBuffer message(padded_count_, plan_.penalty.radius);
      double energy = 0;
      for (int x = 0; x < plan_.width; ++x) {
        const float message_sum = ComputeMessage(x, y, &solution, message.data());
        const int label = RoundLabel(solution.labels.Row(y)[x]);
        const float convolution = GetLane(message.Convolve(label, taps_, plan_.penalty.radius));
        energy += problem_->GetCosts(x, y)[label] + 0.5 * (message_sum * plan_.penalty.cap[0] - convolution);
      }
      row_energies_[y] = energy;
    });
    return std::accumulate(row_energies_, row_energies_ + plan_.height, 0.0);
  }

  const VolumePlan& plan_;
  int padded_count_;  // The padded label count.
  size_t scratch_bytes_;
  std::array<std::optional<Kernel>, 2> kernels_;  // A kernel with zero weight is absent.
  uint16_t* beliefs_;
  float* taps_;  // taps_[i] = cap - penalty(i), for a label distance of i.
  double* row_energies_;
  const Problem* problem_ = nullptr;
  const HostContext* context_ = nullptr;
};
