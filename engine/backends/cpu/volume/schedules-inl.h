// The message-passing schedules of the cost-volume solver. A word lane owns a label, as in messages-inl.h.

void SendMessages(const Job& job, RowRange rows, int iteration, const uint16_t* source, uint16_t* destination) {
  const int width = job.plan.volume.GetWidth(job.step.level);
  for (int y = rows.begin; y < rows.end; ++y) {
    constexpr int kColumnsPerReport = 256;
    for (int x = 0; x < width; x += kColumnsPerReport) {
      ReportProgress();
      SendRowMessages(job, GetStoredIncoming(job, y, {source}), GetStoredOutgoing(job, y, destination), y,
                      iteration == kAllPixelsSend ? x : GetFirstSenderColumn(x, y, iteration),
                      Min(x + kColumnsPerReport, width), iteration == kAllPixelsSend ? 1 : 2);
    }
  }
}

// Each message of a sweep depends on the previous one. To hide that latency, four independent chains run together: two
// lines, each in both directions.
template <int kVectorCount>
HWY_NOINLINE void SweepLines(const Job& job, Tile tile, bool along_rows, uint16_t* messages) {
  const auto kernel = MessageKernel<kVectorCount>::Make(job);
  const int vector_count = kernel.vector_count();
  const ptrdiff_t pitch = job.workspace.volume.label_pitch;
  const uint16_t* const costs = job.workspace.volume.costs[job.step.level];
  const uint16_t* const zero_message = job.workspace.volume.zero_message;
  const int width = job.plan.volume.GetWidth(job.step.level);
  const int height = job.plan.volume.GetHeight(job.step.level);
  const int length = along_rows ? width : height;
  const int line_count = along_rows ? height : width;
  const RowRange tile_lines = along_rows ? tile.rows : RowRange{tile.x_begin, tile.x_end};
  const int backward_direction = along_rows ? kLeft : kUp;
  const int lateral_direction = along_rows ? kUp : kLeft;
  const ptrdiff_t position_stride = (along_rows ? 1 : width) * kDirectionCount * pitch;
  const ptrdiff_t line_stride = (along_rows ? width : 1) * kDirectionCount * pitch;
  for (int step = 0; step < length; ++step) {
    if (step % 16 == 15) ReportProgress();
    for (int first_line = tile_lines.begin; first_line < tile_lines.end; first_line += 2) {
      typename MessageKernel<kVectorCount>::MessageGroup sums;
      int edge_classes[4];
      uint16_t* destinations[4];
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        const int line = Min(first_line + i / 2, tile_lines.end - 1);
        const int position = i % 2 == 0 ? length - 1 - step : step;
        const int direction = backward_direction + i % 2;
        const ptrdiff_t pixel_offset = position * position_stride + line * line_stride;
        destinations[i] = messages + pixel_offset + direction * pitch;
        edge_classes[i] = along_rows ? kernel.ClassifyEdge(position, line, direction)
                                     : kernel.ClassifyEdge(line, position, direction);
        const uint16_t* const from_previous_position =
            step == 0 ? zero_message : destinations[i] + (i % 2 == 0 ? position_stride : -position_stride);
        const uint16_t* const from_previous_line =
            line == 0 ? zero_message : messages + pixel_offset - line_stride + (lateral_direction + 1) * pitch;
        const uint16_t* const from_next_line =
            line == line_count - 1 ? zero_message : messages + pixel_offset + line_stride + lateral_direction * pitch;
#pragma GCC unroll 4
        for (int v = 0; v < vector_count; ++v) {
          const auto load = [&](const uint16_t* labels) { return Load(kWords, labels + v * kWordLanes); };
          sums[i][v] = Add(
              Add(Add(load(from_previous_line), load(from_next_line)), load(costs + pixel_offset / kDirectionCount)),
              load(from_previous_position));
        }
      }
      kernel.StoreMessages(sums, edge_classes, destinations);
    }
  }
}

void SweepMessages(const Job& job, Tile tile, bool along_rows, uint16_t* messages) {
  DispatchOnVectorCount(job, [&](auto vector_count) { SweepLines<vector_count>(job, tile, along_rows, messages); });
}

// A ring buffer for the most recent rows of a wavefront. Each edge of the grid stores only the last message that
// crossed it: a pixel reads its four edges and overwrites them, and its neighbors do the same in the next iteration.
class RowRingBuffer {
 public:
  enum Part : uint8_t { kCosts, kRightEdge, kLowerEdge };

  RowRingBuffer(const Job& job, int x_begin, uint16_t* memory)
      : pitch_(job.workspace.volume.label_pitch),
        column_count_(job.workspace.volume.tile_width + 2 * job.plan.volume.iteration_count + 1),
        row_count_(job.plan.volume.iteration_count + 2),
        origin_(memory + (1 - x_begin) * pitch_) {}

  // The result is indexed by image column, from x_begin - 1.
  [[nodiscard]] StridedRow<uint16_t> GetRow(Part part, int y) const {
    return {origin_ + ((y + row_count_) % row_count_ * 3 + part) * column_count_ * pitch_, pitch_};
  }

  // The edges of the pixels of row y, indexed by Direction.
  [[nodiscard]] OutgoingRow GetEdges(int y) const {
    const StridedRow<uint16_t> right = GetRow(kRightEdge, y);
    return {{{right[-1], pitch_}, right, GetRow(kLowerEdge, y - 1), GetRow(kLowerEdge, y)}};
  }

 private:
  ptrdiff_t pitch_;
  int column_count_;
  int row_count_;
  uint16_t* origin_;
};

// Returns the data that one iteration of the row `front_y` prefetches for later rows of the wavefront. Iterations 0 and
// 1 each fetch a quarter of a row of the coarser level's messages, which serves two rows. Iterations 2 and 3 each fetch
// half a row of costs.
StridedRow<const uint16_t> GetPrefetchRange(const Job& job, const Tile& padded_tile, int front_y, int iteration) {
  const VolumePlan& plan = job.plan.volume;
  const VolumeArrays& arrays = job.workspace.volume;
  const ptrdiff_t pitch = arrays.label_pitch;
  const int level = job.step.level;
  const int arrays_per_iteration = (padded_tile.x_end - padded_tile.x_begin) / 2;
  if (iteration < 2 && level + 1 < plan.level_count && front_y + 4 < padded_tile.rows.end) {
    const ptrdiff_t parent_index =
        ptrdiff_t{(front_y + 1) / 2 + 1} * plan.GetWidth(level + 1) + padded_tile.x_begin / 2;
    return {arrays.messages[level + 1] +
                (parent_index * kDirectionCount + ((front_y + 1) % 2 * 2 + iteration) * arrays_per_iteration) * pitch,
            pitch};
  }
  if (iteration / 2 == 1 && level > 0 && front_y + 1 < padded_tile.rows.end) {
    const ptrdiff_t pixel_index = ptrdiff_t{front_y + 1} * plan.GetWidth(level) + padded_tile.x_begin;
    return {arrays.costs[level] + (pixel_index + iteration % 2 * arrays_per_iteration) * pitch, pitch};
  }
  return {arrays.zero_message, 0};
}

// Runs all checkerboard iterations on a tile in one downward pass, so that the messages stay in the cache. Iteration t
// runs t rows behind iteration 0, and also covers the halo around the tile on which later iterations depend.
void RunWavefront(const Job& job, Tile tile, uint16_t* scratch) {
  const VolumePlan& plan = job.plan.volume;
  const VolumeArrays& arrays = job.workspace.volume;
  const ptrdiff_t pitch = arrays.label_pitch;
  const int level = job.step.level;
  const int height = plan.GetHeight(level);
  // At level 0, an extra pass selects the labels of the pixels that received the last iteration's messages.
  const int last_pass = level == 0 ? plan.iteration_count : plan.iteration_count - 1;
  const auto add_halo = [&](int halo_px) {
    return Tile{Max(tile.x_begin - halo_px, 0),
                Min(tile.x_end + halo_px, plan.GetWidth(level)),
                {Max(tile.rows.begin - halo_px, 0), Min(tile.rows.end + halo_px, height)}};
  };
  const Tile padded_tile = add_halo(last_pass);
  const RowRingBuffer ring_buffer(job, padded_tile.x_begin, scratch);
  const MessageSource parents{level + 1 < plan.level_count ? arrays.messages[level + 1] : nullptr, true};

  for (int front_y = padded_tile.rows.begin; front_y < tile.rows.end + last_pass; ++front_y) {
    if (level == 0 && front_y < padded_tile.rows.end) {
      ComputeRowCosts(job, front_y, padded_tile.x_begin, padded_tile.x_end,
                      ring_buffer.GetRow(RowRingBuffer::kCosts, front_y)[padded_tile.x_begin]);
    }
    for (int iteration = 0; iteration <= last_pass; ++iteration) {
      const int y = front_y - iteration;
      const Tile active_tile = add_halo(last_pass - iteration);
      if (y < active_tile.rows.begin || y >= active_tile.rows.end) continue;
      if (iteration % 4 == 0) ReportProgress();
      const OutgoingRow edges = ring_buffer.GetEdges(y);
      IncomingRow incoming = GetStoredIncoming(job, y, iteration == 0 ? parents : MessageSource{});
      if (level == 0) incoming.costs = {ring_buffer.GetRow(RowRingBuffer::kCosts, y).base, pitch};
      if (iteration > 0) {
        incoming.messages_from[kLeft] = {edges[kLeft][1], pitch};
        incoming.messages_from[kRight] = {edges[kRight][-1], pitch};
        if (y > 0) incoming.messages_from[kUp] = {edges[kUp].base, pitch};
        if (y < height - 1) incoming.messages_from[kDown] = {edges[kDown].base, pitch};
      }
      const bool is_final = iteration >= last_pass - 1 && y >= tile.rows.begin && y < tile.rows.end;
      const int first_sender_x = GetFirstSenderColumn(tile.x_begin, y, iteration);
      if (is_final && level == 0) SelectRowLabels(job, incoming, y, first_sender_x, tile.x_end, 2, plan.subpixel);
      if (iteration == plan.iteration_count) continue;
      incoming.prefetch = GetPrefetchRange(job, padded_tile, front_y, iteration);
      SendRowMessages(job, incoming, edges, y, GetFirstSenderColumn(active_tile.x_begin, y, iteration),
                      active_tile.x_end, 2);
      if (!is_final || level == 0) continue;
      const OutgoingRow stored = GetStoredOutgoing(job, y, arrays.messages[level]);
      for (int x = first_sender_x; x < tile.x_end; x += 2) {
        for (int direction = 0; direction < kDirectionCount; ++direction) {
          for (ptrdiff_t offset = 0; offset < pitch; offset += kWordLanes) {
            Stream(Load(kWords, edges[direction][x] + offset), kWords, stored[direction][x] + offset);
          }
        }
      }
    }
  }
  hwy::FlushStream();
}
