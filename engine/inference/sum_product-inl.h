// Sum-product belief propagation on the pixel grid, for the distribution proportional to exp(-energy / temperature).
//
// A message is the normalized product of the sender's unary potential and its other three incoming messages, convolved
// over the labels with exp(-penalty / temperature). That kernel is constant beyond the penalty's truncation radius, so
// the message is a constant plus a short convolution.
//
// Layout: unary potentials are [y][x][label] and incoming messages are [y][x][direction of the sender][label], both as
// packed probabilities. Each lane owns one label.

// Upper limit on penalty / temperature, which keeps a product of four messages within the range of a float.
inline constexpr float kMaxPenaltyNats = 16;

class SumProductSolver {
 public:
  // If `scratch` is null, only scratch_bytes() may be called.
  SumProductSolver(const VolumePlan& plan, std::byte* scratch)
      : plan_(plan), padded_count_(PadLabelCount(plan.label_count)) {
    BumpAllocator allocator(scratch);
    const auto count_cells = [&](int level) {
      return static_cast<size_t>(plan.GetWidth(level)) * plan.GetHeight(level) * padded_count_;
    };
    potentials_ = allocator.Allocate<uint16_t>(count_cells(0));
    // The two message buffers alternate between pyramid levels, and between iterations of the synchronous schedule.
    const bool is_synchronous = plan.schedule == Schedule::kSynchronous;
    const size_t second_buffer_cells = is_synchronous ? count_cells(0) : plan.host_level_count > 1 ? count_cells(1) : 0;
    messages_[0] = allocator.Allocate<uint16_t>(kDirectionCount * count_cells(0));
    messages_[1] = allocator.Allocate<uint16_t>(kDirectionCount * second_buffer_cells);
    for (int level = 1; level < plan.host_level_count; ++level) {
      coarse_costs_[level] = allocator.Allocate<float>(count_cells(level));
    }
    taps_ = allocator.Allocate<float>(kEdgeClassCount * (plan.penalty.radius + 1));
    label_mask_ = allocator.Allocate<float>(padded_count_);
    scratch_bytes_ = allocator.used_bytes();
  }

  [[nodiscard]] size_t scratch_bytes() const { return scratch_bytes_; }

  void Solve(const Problem& problem, const Solution& solution, IterationLog& iteration_log,
             const HostContext& context) {
    problem_ = &problem;
    context_ = &context;
    BuildTables();
    for (int level = 1; level < plan_.host_level_count; ++level) DownsampleCosts(level);
    // Each level swaps the buffers once, and level 0 must get the full-size one.
    if (plan_.host_level_count % 2 == 1) std::swap(messages_[0], messages_[1]);
    for (level_ = plan_.host_level_count - 1; level_ > 0; --level_) {
      InitializeLevel();
      for (int iteration = 0; iteration < plan_.iteration_count; ++iteration) RunIteration(iteration);
    }
    InitializeLevel();
    const auto measure_energy = [&] {
      WriteSolution(solution);
      return IterationLog::Energy{ComputeEnergy(solution)};
    };
    for (int iteration = 0; iteration < plan_.iteration_count; ++iteration) {
      RunIteration(iteration);
      if (iteration_log.FinishIteration(measure_energy)) break;
    }
    WriteSolution(solution);
  }

 private:
  // The offset of a pixel's first label in a [y][x][label] array of the given level, or of the current level.
  [[nodiscard]] size_t GetLevelOffset(int level, int x, int y) const {
    return (static_cast<size_t>(y) * plan_.GetWidth(level) + x) * padded_count_;
  }
  [[nodiscard]] size_t GetPixelOffset(int x, int y) const {
    return (static_cast<size_t>(y) * width_ + x) * padded_count_;
  }

  [[nodiscard]] bool IsInside(int x, int y) const { return x >= 0 && x < width_ && y >= 0 && y < height_; }

  void BuildTables() {
    const PenaltyPlan& penalty = plan_.penalty;
    temperature_ = std::max<float>(plan_.temperature, std::ranges::max(penalty.cap) / kMaxPenaltyNats);
    const auto compute_potential = [&](int cost) {
      return GetLane(ComputeNegativeExp2(Set(kFloatTag, cost * std::numbers::log2e_v<float> / temperature_)));
    };
    for (int edge_class = 0; edge_class < kEdgeClassCount; ++edge_class) {
      cap_potentials_[edge_class] = compute_potential(penalty.cap[edge_class]);
      for (int i = 0; i <= penalty.radius; ++i) {
        taps_[edge_class * (penalty.radius + 1) + i] =
            compute_potential(penalty.GetPenalty(edge_class, i)) - cap_potentials_[edge_class];
      }
    }
    for (int label = 0; label < padded_count_; ++label) label_mask_[label] = label < plan_.label_count ? 1 : 0;
  }

  [[nodiscard]] HWY_INLINE FloatVec LoadCosts(int level, int x, int y, int label) const {
    return level == 0 ? LoadDataCosts(problem_->GetCosts(x, y) + label)
                      : LoadFloats(coarse_costs_[level] + GetLevelOffset(level, x, y) + label);
  }

  // Sets each pixel's costs at `level` to the sum over its 2x2 block at the next finer level.
  void DownsampleCosts(int level) const {
    context_->ForEachRow(plan_.GetHeight(level), [&](int y, int /*thread*/) {
      for (int x = 0; x < plan_.GetWidth(level); ++x) {
        for (int label = 0; label < padded_count_; label += kFloatLaneCount) {
          FloatVec sum = Zero(kFloatTag);
          for (int fine_y = 2 * y; fine_y < Min(2 * y + 2, plan_.GetHeight(level - 1)); ++fine_y) {
            for (int fine_x = 2 * x; fine_x < Min(2 * x + 2, plan_.GetWidth(level - 1)); ++fine_x) {
              sum = Add(sum, LoadCosts(level - 1, fine_x, fine_y, label));
            }
          }
          StoreFloats(Min(sum, Set(kFloatTag, kFloatPaddingCost)),
                      coarse_costs_[level] + GetLevelOffset(level, x, y) + label);
        }
      }
    });
  }

  // Computes the unary potentials of level_, and initializes each pixel's messages from its parent at the next coarser
  // level. Messages are uniform at the coarsest level and at the image border.
  void InitializeLevel() {
    width_ = plan_.GetWidth(level_);
    height_ = plan_.GetHeight(level_);
    std::swap(messages_[0], messages_[1]);
    context_->ForEachRow(height_, [&](int y, int /*thread*/) {
      LabelBuffer values;
      for (int x = 0; x < width_; ++x) {
        ReportPixelProgress(x);
        for (int label = 0; label < padded_count_; label += kFloatLaneCount) {
          StoreFloats(LoadCosts(level_, x, y, label), values.data + label);
        }
        ConvertCostsToWeights(values.data, padded_count_, temperature_, values.data);
        for (int label = 0; label < padded_count_; label += kFloatLaneCount) {
          StorePacked(LoadFloats(values.data + label), potentials_ + GetPixelOffset(x, y) + label);
        }
        for (int direction = 0; direction < kDirectionCount; ++direction) {
          uint16_t* const message = messages_[0] + kDirectionCount * GetPixelOffset(x, y) + direction * padded_count_;
          if (level_ + 1 < plan_.host_level_count && IsInside(x + GetOffsetX(direction), y + GetOffsetY(direction))) {
            const uint16_t* const parent = messages_[1] + kDirectionCount * GetLevelOffset(level_ + 1, x / 2, y / 2);
            std::copy_n(parent + direction * padded_count_, padded_count_, message);
          } else {
            std::fill_n(message, padded_count_, kPackedOne);
          }
        }
      }
    });
  }

  // Computes the message from pixel (x, y) to its neighbor in `direction`, and stores it in the message buffer
  // `destination`. `product` is scratch memory.
  HWY_NOINLINE HWY_FLATTEN void SendMessage(int x, int y, int direction, uint16_t* destination,
                                            ConvolutionBuffer& product) const {
    const int neighbor_x = x + GetOffsetX(direction);
    const int neighbor_y = y + GetOffsetY(direction);
    const int padded_count = padded_count_;
    const size_t offset = GetPixelOffset(x, y);
    if (!IsInside(neighbor_x, neighbor_y)) {
      // No neighbor writes this pixel's incoming message from that direction, so make it uniform here.
      std::fill_n(destination + kDirectionCount * offset + direction * padded_count, padded_count, kPackedOne);
      return;
    }
    const uint16_t* const potential = potentials_ + offset;
    const uint16_t* const incoming = messages_[0] + kDirectionCount * offset;
    const float* const label_mask = label_mask_;
    const float product_sum = StoreAndSum(padded_count, product.data(), [=](int label) {
      // direction ^ 1, direction ^ 2 and direction ^ 3 are the other three directions.
      const auto load_incoming = [=](int bits) {
        return LoadPacked(incoming + (direction ^ bits) * padded_count + label);
      };
      const FloatVec unary = Mul(LoadPacked(potential + label), LoadFloats(label_mask + label));
      return Mul(Mul(unary, Mul(load_incoming(2), load_incoming(3))), load_incoming(1));
    });
    const int radius = plan_.penalty.radius;
    const int edge_class = level_ == 0 ? problem_->ClassifyEdge(x, y, neighbor_x, neighbor_y) : 0;
    const float* const taps = taps_ + edge_class * (radius + 1);
    const FloatVec cap_potential = Set(kFloatTag, cap_potentials_[edge_class]);
    const FloatVec normalizer = Set(kFloatTag, 1 / product_sum);
    uint16_t* const output = destination + kDirectionCount * GetPixelOffset(neighbor_x, neighbor_y) +
                             GetOppositeDirection(direction) * padded_count;
    for (int label = 0; label < padded_count; label += kFloatLaneCount) {
      StorePacked(Add(Mul(product.Convolve(label, taps, radius), normalizer), cap_potential), output + label);
    }
  }

  // Sends messages along every row, or every column, in both directions. A task interleaves several lines to hide the
  // latency of each message's dependency on the previous one.
  void RunSweep(bool is_vertical) const {
    constexpr int kLinesPerTask = 8;
    const int line_count = is_vertical ? width_ : height_;
    const int line_length = is_vertical ? height_ : width_;
    context_->region.Run(CeilDiv(line_count, kLinesPerTask), [&](int task, int /*thread*/) {
      ConvolutionBuffer product(padded_count_, plan_.penalty.radius);
      for (const bool is_forward : {true, false}) {
        const int direction = is_vertical ? (is_forward ? kDown : kUp) : (is_forward ? kRight : kLeft);
        for (int i = 0; i + 1 < line_length; ++i) {
          if (i % 4 == 0) ReportProgress();
          const int position = is_forward ? i : line_length - 1 - i;
          for (int line = task * kLinesPerTask; line < Min((task + 1) * kLinesPerTask, line_count); ++line) {
            SendMessage(is_vertical ? line : position, is_vertical ? position : line, direction, messages_[0], product);
          }
        }
      }
    });
  }

  void RunIteration(int iteration) {
    if (plan_.schedule == Schedule::kSweeps) {
      RunSweep(/*is_vertical=*/false);
      RunSweep(/*is_vertical=*/true);
      return;
    }
    // The synchronous schedule writes to the second buffer. The checkerboard updates one color in place.
    const bool is_synchronous = plan_.schedule == Schedule::kSynchronous;
    context_->ForEachRow(height_, [&](int y, int /*thread*/) {
      ConvolutionBuffer product(padded_count_, plan_.penalty.radius);
      for (int x = is_synchronous ? 0 : (y + iteration) % 2; x < width_; x += is_synchronous ? 1 : 2) {
        ReportPixelProgress(x);
        for (int direction = 0; direction < kDirectionCount; ++direction) {
          SendMessage(x, y, direction, messages_[is_synchronous], product);
        }
      }
    });
    if (is_synchronous) std::swap(messages_[0], messages_[1]);
  }

  void WriteSolution(const Solution& solution) const {
    context_->ForEachRow(height_, [&](int y, int /*thread*/) {
      LabelBuffer belief;
      for (int x = 0; x < width_; ++x) {
        ReportPixelProgress(x);
        const float belief_sum = StoreAndSum(padded_count_, belief.data, [&](int label) {
          FloatVec product =
              Mul(LoadPacked(potentials_ + GetPixelOffset(x, y) + label), LoadFloats(label_mask_ + label));
          for (const int direction : {kRight, kLeft, kDown, kUp}) {
            product = Mul(product, LoadPacked(messages_[0] + kDirectionCount * GetPixelOffset(x, y) +
                                              direction * padded_count_ + label));
          }
          return product;
        });
        WriteMostProbableLabel(plan_, belief.data, belief_sum, x, y, solution);
      }
    });
  }

  [[nodiscard]] double ComputeEnergy(const Solution& solution) const {
    const auto get_label = [&](int x, int y) { return RoundLabel(solution.labels.Row(y)[x]); };
    const auto get_gray = [&](int x, int y) { return problem_->guide.Row(y)[x]; };
    std::atomic<int64_t> energy = 0;
    context_->ForEachRow(height_, [&](int y, int /*thread*/) {
      int64_t row_energy = 0;
      for (int x = 0; x < width_; ++x) {
        row_energy +=
            problem_->GetCosts(x, y)[get_label(x, y)] + ComputeSmoothnessEnergy(plan_, x, y, get_label, get_gray);
      }
      energy += row_energy;
    });
    return static_cast<double>(energy);
  }

  const VolumePlan& plan_;
  int padded_count_;  // The padded label count.
  size_t scratch_bytes_;
  uint16_t* potentials_;                                    // Unary potentials of level_.
  uint16_t* messages_[2];                                   // messages_[0] holds the current messages.
  std::array<float*, kMaxVolumeLevels> coarse_costs_ = {};  // Indexed by level; level 0 uses problem_->costs.
  float* taps_;        // [edge class][label distance]: the pairwise potential minus cap_potentials_[edge class].
  float* label_mask_;  // 1 for a label, 0 for padding.
  std::array<float, kEdgeClassCount> cap_potentials_ = {};  // exp(-cap / temperature) for each edge class.
  float temperature_ = 1;
  const Problem* problem_ = nullptr;
  const HostContext* context_ = nullptr;
  int level_ = 0;  // The current pyramid level, of size width_ x height_.
  int width_ = 0;
  int height_ = 0;
};
