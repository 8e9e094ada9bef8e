// Converts the disparity map to the formats of RunOutputs. The compiler vectorizes the loops with a lane per pixel.

void WriteOutputs(const Job& job, RowRange rows, const Scratch& /*scratch*/) {
  const int width = job.level().width;
  const int min_value = job.level().min_disparity * kDisparityScale;
  const int unknown_flag = job.plan.fill_holes ? 0 : kUnreliable;
  for (int y = rows.begin; y < rows.end; ++y) {
    const uint16_t* const cells = job.arrays().map().Row(y);
    uint8_t* const out = GetRow(job.outputs.disparity, y);
    const auto get_fixed = [=](int x) { return (cells[x] & kValueMask) + min_value; };
    if (job.outputs.disparity.format == PixelFormat::kFixed16) {
      WriteRow(out, width,
               [=](int x) -> int16_t { return (cells[x] & unknown_flag) != 0 ? kUnknownFixed16 : get_fixed(x); });
    } else {
      WriteRow(out, width, [=](int x) {
        constexpr auto kNanBits = std::bit_cast<uint32_t>(std::numeric_limits<float>::quiet_NaN());
        const auto value_bits = std::bit_cast<uint32_t>(static_cast<float>(get_fixed(x)) / kDisparityScale);
        const uint32_t unknown_mask = (cells[x] & unknown_flag) != 0 ? ~0U : 0U;
        return (value_bits & ~unknown_mask) | (kNanBits & unknown_mask);
      });
    }
    if (!job.outputs.confidence) continue;
    const uint8_t* const margins = job.arrays().margin.Row(y);
    WriteRow(GetRow(*job.outputs.confidence, y), width,
             [=](int x) -> uint8_t { return ComputeConfidence(cells[x], margins[x]); });
  }
}
