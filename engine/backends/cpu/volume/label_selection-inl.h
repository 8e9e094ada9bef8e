// Selects each pixel's label from its costs and incoming messages, and writes the map, the best belief and the margin.
// A word lane owns a label.

// Processes the columns x_begin, x_begin + x_step, and so on, of row y.
void SelectRowLabels(const Job& job, const IncomingRow incoming, int y, int x_begin, int x_end, int x_step,
                     bool subpixel) {
  const VolumePlan plan = job.plan.volume;
  const ptrdiff_t pitch = job.workspace.volume.label_pitch;
  const int min_margin = job.level().min_margin;
  const bool needs_margin = job.needs_margin;
  uint16_t* const cells = job.arrays().map().Row(y);
  uint8_t* const best_beliefs = job.arrays().best.Row(y);
  uint8_t* const margins = job.arrays().margin.Row(y);
  HWY_ALIGN uint16_t beliefs[kMaxDisparities];
  for (int x = x_begin; x < x_end; x += x_step) {
    const uint16_t* const received[4] = {incoming.GetMessage(0, x), incoming.GetMessage(1, x),
                                         incoming.GetMessage(2, x), incoming.GetMessage(3, x)};
    // Each lane's minimum belief, and the lowest label that has it.
    WordVec min_beliefs = kSplat(0xffff);
    WordVec min_labels = Zero(kWords);
    WordVec labels = Iota(kWords, 0);
    for (ptrdiff_t offset = 0; offset < pitch; offset += kWordLanes, labels = Add(labels, kSplat(kWordLanes))) {
      const auto load = [&](const uint16_t* values) { return Load(kWords, values + offset); };
      const WordVec belief =
          Add(Add(Add(load(received[0]), load(received[1])), Add(load(received[2]), load(received[3]))),
              load(incoming.costs[x]));
      Store(belief, kWords, beliefs + offset);
      min_labels = IfThenElse(IsLessOrEqual(min_beliefs, belief), min_labels, labels);
      min_beliefs = Min(min_beliefs, belief);
    }
    // A key has the belief in its high half and the label in its low half, so ties resolve to the lowest label.
    const Repartition<uint32_t, Words> key_tag;
    const auto key =
        GetLane(MinOfLanes(key_tag, Min(BitCast(key_tag, InterleaveLower(kWords, min_labels, min_beliefs)),
                                        BitCast(key_tag, InterleaveUpper(kWords, min_labels, min_beliefs)))));
    BeliefMinimum minimum{
        .label = static_cast<int>(key & 0xffff), .belief = static_cast<int>(key >> 16), .second_best = kPaddingCost};
    if (subpixel) {
      minimum.before = beliefs[Max(minimum.label - 1, 0)];
      minimum.after = beliefs[Min(minimum.label + 1, plan.label_count - 1)];
    }
    if (needs_margin) {
      WordVec second_best = kSplat(kPaddingCost);
      // 0, 1 and 2 for the best label and its two neighbors, which are excluded.
      WordVec relative_label = Sub(Iota(kWords, 1), kSplat(minimum.label));
      for (ptrdiff_t offset = 0; offset < pitch;
           offset += kWordLanes, relative_label = Add(relative_label, kSplat(kWordLanes))) {
        second_best = IfThenElse(IsLessOrEqual(relative_label, kSplat(2)), second_best,
                                 Min(second_best, Load(kWords, beliefs + offset)));
      }
      minimum.second_best = GetLane(MinOfLanes(kWords, second_best));
    }
    const PixelResult result = ComputePixelResult(minimum, plan, subpixel, min_margin);
    cells[x] = result.cell;
    best_beliefs[x] = result.best;
    margins[x] = result.margin;
  }
}

void SelectLabels(const Job& job, RowRange rows, const uint16_t* messages, bool subpixel, uint16_t* scratch) {
  const ptrdiff_t pitch = job.workspace.volume.label_pitch;
  for (int y = rows.begin; y < rows.end; ++y) {
    IncomingRow incoming = GetStoredIncoming(job, y, {messages});
    for (int x_begin = 0; x_begin < incoming.width; x_begin += kCostBatchSize) {
      const int x_end = Min(x_begin + kCostBatchSize, incoming.width);
      incoming.costs = {GetRowCosts(job, 0, y, x_begin, x_end, scratch) - x_begin * pitch, pitch};
      SelectRowLabels(job, incoming, y, x_begin, x_end, 1, subpixel);
    }
  }
}
