// Adds ComputePriorCost to the costs of a block; see plan/prior.h. A byte lane owns a row, as in cost-inl.h. The
// arithmetic needs 16 bits, so the even and the odd byte lanes are computed separately.

// [channel][row][column]. The channels are the low and high bytes of ComputePriorCenter, and the weight.
struct alignas(kMaxVectorBytes) BlockPrior {
  uint8_t channels[3][kBlockSide][kBlockSide];
};

HWY_NOINLINE void LoadBlockPrior(const Job& job, int x0, int y0, BlockPrior& HWY_RESTRICT block) {
  const LevelPlan level = job.level();
  const int width = Min(kBlockSide, level.width - x0);
  for (int y = 0; y < kBlockSide && y0 + y < level.height; ++y) {
    const size_t first_index = (static_cast<size_t>(y0 + y) * job.plan.levels[0].width + x0) << level.prior.shift;
    const int16_t* HWY_RESTRICT const disparities = job.prior.disparity + first_index;
    const uint8_t* HWY_RESTRICT const weights = job.prior.weight + first_index;
    const auto load_row = [&](auto stride) {
      for (int x = 0; x < width; ++x) {
        const int center = ComputePriorCenter(disparities[x * stride], level);
        block.channels[0][y][x] = center;
        block.channels[1][y][x] = center >> 8;
        block.channels[2][y][x] = weights[x * stride];
      }
    };
    // The compiler vectorizes the loop only if the stride is a compile-time constant.
    if (level.prior.shift == 0) {
      load_row(std::integral_constant<int, 1>());
    } else if (level.prior.shift == 1) {
      load_row(std::integral_constant<int, 2>());
    } else {
      load_row(1 << level.prior.shift);
    }
  }
}

// Updates the `costs` of the kLanes rows that start at row `top` of the block.
HWY_NOINLINE void AddPriorCosts(const LevelPlan& level, const BlockPrior& block, int top, const Lines& rows,
                                uint8_t* HWY_RESTRICT costs) {
  const RebindToSigned<Words> signed_words;
  const WordVec low_byte_mask = Set(kWords, 255);
  const auto near_truncation = Set(signed_words, level.prior.near_truncation);
  const auto far_truncation = Set(signed_words, level.prior.far_truncation);
  const WordVec cap = Set(kWords, level.prior.cap);
  const ByteVec max_cost = Set(kBytes, level.prior.cap);
  const int slot_count = level.slot_count;
  HWY_ALIGN uint8_t columns[3][kLanes][kLanes];
  HWY_ALIGN uint16_t slot_values[kMaxSlots][kWordLanes];
  for (int x = 0; x < rows.length; ++x) {
    if (x % kLanes == 0) {
      for (int i = 0; i < 3; ++i) Transpose(&block.channels[i][top][x], kBlockSide, columns[i][0], kLanes);
    }
    for (int slot = 0; slot < slot_count && x % kTileSide == 0; ++slot) {
      const WordVec label = level.IsBanded() ? LoadSlotLabels(rows.bands[x / kTileSide], slot) : Set(kWords, slot);
      Store(ShiftLeft<kFractionBits>(label), kWords, slot_values[slot]);
    }
    const auto load_channel = [&](int i) { return BitCast(kWords, Load(kBytes, columns[i][x % kLanes])); };
    const WordVec even_center = Or(And(load_channel(0), low_byte_mask), ShiftLeft<8>(load_channel(1)));
    const WordVec odd_center = Or(ShiftRight<8>(load_channel(0)), AndNot(low_byte_mask, load_channel(1)));
    const WordVec even_weight = And(load_channel(2), low_byte_mask);
    const WordVec odd_weight = ShiftRight<8>(load_channel(2));
    uint8_t* const cost = costs + x * rows.pitch();
    for (int slot = 0; slot < slot_count; ++slot) {
      const auto compute_prior_cost = [&](WordVec center, WordVec weight) {
        const auto offset = BitCast(signed_words, Sub(Load(kWords, slot_values[slot]), center));
        const WordVec distance = BitCast(kWords, Max(Min(offset, near_truncation), Min(Neg(offset), far_truncation)));
        return Min(ShiftRight<kPriorWeightBits>(Mul(distance, weight)), cap);
      };
      const WordVec prior_costs =
          Or(compute_prior_cost(even_center, even_weight), ShiftLeft<8>(compute_prior_cost(odd_center, odd_weight)));
      const ByteVec sum = SaturatedAdd(Load(kBytes, cost + slot * kLanes), BitCast(kBytes, prior_costs));
      Store(Min(sum, max_cost), kBytes, cost + slot * kLanes);
    }
  }
}
