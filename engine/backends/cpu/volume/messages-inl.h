// Computes min-sum messages, four at a time; see arrays.h for the layout. A word lane owns a label.
//
// The template parameter kVectorCount is the number of vectors per message, which lets the compiler keep messages in
// registers. The value 0 selects the general code, which supports any label count and penalty radius.

// One label array per pixel of a row, `stride` elements apart. With a stride of 0, all pixels share one array.
template <class Element>
struct StridedRow {
  Element* base = nullptr;
  ptrdiff_t stride = 0;

  HWY_INLINE Element* operator[](int x) const { return base + x * stride; }
};

// The data costs and incoming messages of the pixels of a row.
struct IncomingRow {
  StridedRow<const uint16_t> costs;
  StridedRow<const uint16_t> messages_from[kDirectionCount];  // Indexed by the sender's column >> shift.
  int shift = 0;                                              // 1 if the messages are those of the coarser level.
  int width = 0;
  const uint16_t* zero_message = nullptr;
  // Each sending pixel prefetches the next of these arrays.
  StridedRow<const uint16_t> prefetch = {zero_message, 0};

  // Returns the message that pixel x receives from its neighbor in `direction`.
  [[nodiscard]] HWY_INLINE const uint16_t* GetMessage(int direction, int x) const {
    if ((direction == kLeft && x == 0) || (direction == kRight && x == width - 1)) return zero_message;
    return messages_from[direction][(x + GetOffsetX(direction)) >> shift];
  }
};

// The destinations of the messages that the pixels of a row send, indexed by Direction.
using OutgoingRow = std::array<StridedRow<uint16_t>, kDirectionCount>;

// Returns the inputs of row y. If the level's costs are not stored, the caller must set `costs`.
HWY_INLINE IncomingRow GetStoredIncoming(const Job& job, int y, MessageSource source) {
  const VolumePlan& plan = job.plan.volume;
  const VolumeArrays& arrays = job.workspace.volume;
  const ptrdiff_t pitch = arrays.label_pitch;
  const int level = job.step.level;
  IncomingRow incoming{{}, {}, source.is_coarser_level ? 1 : 0, plan.GetWidth(level), arrays.zero_message};
  if (arrays.costs[level] != nullptr) incoming.costs = {arrays.costs[level] + pitch * incoming.width * y, pitch};
  for (int direction = 0; direction < kDirectionCount; ++direction) {
    const int sender_y = y + GetOffsetY(direction);
    const ptrdiff_t row_offset =
        ptrdiff_t{sender_y >> incoming.shift} * plan.GetWidth(level + incoming.shift) * kDirectionCount;
    incoming.messages_from[direction] = {arrays.zero_message, 0};
    if (source.messages == nullptr || sender_y < 0 || sender_y >= plan.GetHeight(level)) continue;
    incoming.messages_from[direction] = {source.messages + (row_offset + GetOppositeDirection(direction)) * pitch,
                                         kDirectionCount * pitch};
  }
  return incoming;
}

HWY_INLINE OutgoingRow GetStoredOutgoing(const Job& job, int y, uint16_t* messages) {
  const ptrdiff_t pitch = job.workspace.volume.label_pitch;
  const ptrdiff_t stride = kDirectionCount * pitch;
  uint16_t* const row = messages + stride * job.plan.volume.GetWidth(job.step.level) * y;
  return {{{row, stride}, {row + pitch, stride}, {row + 2 * pitch, stride}, {row + 3 * pitch, stride}}};
}

// One pass of the lower envelope (see PenaltyPlan) between labels that are `distance` whole vectors apart.
void RunCrossVectorPass(WordVec* values, int vector_count, int distance, int penalty) {
  WordVec old_values[kMaxLabelVectors];
  for (int v = 0; v < vector_count; ++v) {
    old_values[v] = values[v];
    values[v] =
        ApplyEnvelopePass(old_values[v], v >= distance ? old_values[v - distance] : kSplat(kPaddingCost),
                          v + distance < vector_count ? values[v + distance] : kSplat(kPaddingCost), kSplat(penalty));
  }
}

template <int kVectorCount>
struct MessageKernel {
  using MessageGroup = WordVec[kDirectionCount][kVectorCount > 0 ? kVectorCount : kMaxLabelVectors];

  // A factory function, because the compiler does not apply the instruction set's target attributes to an implicit
  // constructor.
  static HWY_INLINE MessageKernel Make(const Job& job) {
    const PenaltyPlan& penalty = job.plan.volume.penalty;
    return {penalty, job.workspace.guide, penalty.GetPassCount(), penalty.depends_on_contrast && job.step.level == 0,
            static_cast<int>(job.workspace.volume.label_pitch / kWordLanes)};
  }

  [[nodiscard]] HWY_INLINE int vector_count() const {
    return kVectorCount > 0 ? kVectorCount : std::max(dynamic_vector_count, 1);
  }

  // Returns the edge class between (x, y) and its neighbor in `direction`.
  [[nodiscard]] HWY_INLINE int ClassifyEdge(int x, int y, int direction) const {
    if (!depends_on_contrast) return 0;
    return GetEdgeClass(guide.Row(y)[x] >> 8,
                        guide.ClampedRow(y + GetOffsetY(direction))[x + GetOffsetX(direction)] >> 8);
  }

  // Computes and stores four messages. Each element of `sums` is a sender's cost plus three incoming messages, and is
  // overwritten with its lower envelope.
  HWY_INLINE void StoreMessages(MessageGroup& sums, const int (&edge_classes)[4],
                                uint16_t* const (&destinations)[4]) const {
    const int vector_count = this->vector_count();
    WordVec lane_minima[4] = {sums[0][0], sums[1][0], sums[2][0], sums[3][0]};
#pragma GCC unroll 4
    for (int v = 1; v < vector_count; ++v) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) lane_minima[i] = Min(lane_minima[i], sums[i][v]);
    }
    const WordVec minima = ReduceMin4(lane_minima);
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const int step = penalty.step[edge_classes[i]];
      if (pass_count > 0) RunCrossLanePass<true>(sums[i], 1, step);
      for (int pass = 1; pass < pass_count; ++pass) {
        const int distance = penalty.GetPassDistance(pass);
        if (kVectorCount == 0 && distance >= kWordLanes) {
          RunCrossVectorPass(sums[i], vector_count, distance / kWordLanes, step * penalty.GetPassMultiplier(pass));
        } else {
          RunCrossLanePass<false>(sums[i], distance, step * penalty.GetPassMultiplier(pass));
        }
      }
      const WordVec minimum = BroadcastMinimum(minima, i);
      const WordVec cap = kSplat(penalty.cap[edge_classes[i]]);
#pragma GCC unroll 4
      for (int v = 0; v < vector_count; ++v) {
        Store(NormalizeMessage(sums[i][v], minimum, cap), kWords, destinations[i] + v * kWordLanes);
      }
    }
  }

  // One pass of the lower envelope between labels that are less than a vector apart. The first pass has a distance of
  // 1, for which faster shuffles exist.
  template <bool kIsFirstPass>
  HWY_INLINE void RunCrossLanePass(WordVec* values, int distance, int pass_penalty) const {
    const int vector_count = this->vector_count();
    WordVec previous = kSplat(kPaddingCost);
#pragma GCC unroll 4
    for (int v = 0; v < vector_count; ++v) {
      const WordVec same = values[v];
      const WordVec next = v + 1 < vector_count ? values[v + 1] : kSplat(kPaddingCost);
      const WordVec before = kIsFirstPass ? ConcatShift<kWordLanes - 1>(previous, same)
                                          : ConcatShiftBy(kWordLanes - distance, previous, same);
      const WordVec after = kIsFirstPass ? ConcatShift<1>(same, next) : ConcatShiftBy(distance, same, next);
      values[v] = ApplyEnvelopePass(same, before, after, kSplat(pass_penalty));
      previous = same;
    }
  }

  PenaltyPlan penalty;
  GrayView guide;
  int pass_count;
  bool depends_on_contrast;
  int dynamic_vector_count;  // Used if kVectorCount is 0.
};

// Sends all four messages of the columns x_begin, x_begin + x_step, and so on, of row y. A pixel's outgoing messages
// may overwrite its incoming ones.
template <int kVectorCount>
HWY_NOINLINE void SendPixelMessages(const Job& job, const IncomingRow incoming, const OutgoingRow outgoing, int y,
                                    int x_begin, int x_end, int x_step) {
  const auto kernel = MessageKernel<kVectorCount>::Make(job);
  const int vector_count = kernel.vector_count();
  const uint16_t* prefetch = incoming.prefetch.base;
  for (int x = x_begin; x < x_end; x += x_step, prefetch += incoming.prefetch.stride) {
    const uint16_t* const received[4] = {incoming.GetMessage(0, x), incoming.GetMessage(1, x),
                                         incoming.GetMessage(2, x), incoming.GetMessage(3, x)};
    typename MessageKernel<kVectorCount>::MessageGroup sums;
#pragma GCC unroll 4
    for (int v = 0; v < vector_count; ++v) {
      const auto load = [&](const uint16_t* labels) { return Load(kWords, labels + v * kWordLanes); };
      const WordVec messages[4] = {load(received[0]), load(received[1]), load(received[2]), load(received[3])};
      const WordVec cost = load(incoming.costs[x]);
      hwy::Prefetch(prefetch + v * kWordLanes);
      const WordVec vertical_sum = Add(cost, Add(messages[kUp], messages[kDown]));
      const WordVec horizontal_sum = Add(cost, Add(messages[kLeft], messages[kRight]));
      sums[kLeft][v] = Add(vertical_sum, messages[kRight]);
      sums[kRight][v] = Add(vertical_sum, messages[kLeft]);
      sums[kUp][v] = Add(horizontal_sum, messages[kDown]);
      sums[kDown][v] = Add(horizontal_sum, messages[kUp]);
    }
    kernel.StoreMessages(sums,
                         {kernel.ClassifyEdge(x, y, 0), kernel.ClassifyEdge(x, y, 1), kernel.ClassifyEdge(x, y, 2),
                          kernel.ClassifyEdge(x, y, 3)},
                         {outgoing[0][x], outgoing[1][x], outgoing[2][x], outgoing[3][x]});
  }
}

// Calls function(std::integral_constant<int, kVectorCount>) with the fastest kVectorCount that supports the plan.
template <class Function>
HWY_INLINE void DispatchOnVectorCount(const Job& job, const Function& function) {
  const PenaltyPlan& penalty = job.plan.volume.penalty;
  const ptrdiff_t vector_count =
      penalty.quadratic || penalty.radius < kWordLanes ? job.workspace.volume.label_pitch / kWordLanes : 0;
  // 128-bit vectors are too rarely used to justify the compile time of specializations. Four vectors per message need
  // the 32 registers of AVX-512.
  if constexpr (kWordLanes > 8) {
    if (vector_count == 1) return function(std::integral_constant<int, 1>{});
    if (vector_count == 2) return function(std::integral_constant<int, 2>{});
  }
  if constexpr (kWordLanes > 16) {
    if (vector_count == 4) return function(std::integral_constant<int, 4>{});
  }
  function(std::integral_constant<int, 0>{});
}

void SendRowMessages(const Job& job, const IncomingRow& incoming, const OutgoingRow& outgoing, int y, int x_begin,
                     int x_end, int x_step) {
  DispatchOnVectorCount(job, [&](auto vector_count) {
    SendPixelMessages<vector_count>(job, incoming, outgoing, y, x_begin, x_end, x_step);
  });
}
