// One tile of one layer of the refinement network; see networks/refinement/architecture.h. The layer's input is
// gathered into the layout of convolution-inl.h.
//
// Rows are copied with a fixed length, which is much faster than a variable one. The excess is never used.

template <int kCount>
HWY_INLINE void CopyQuads(const int32_t* HWY_RESTRICT in, int32_t* HWY_RESTRICT out) {
#pragma GCC unroll 17
  for (int x = 0; x < kCount; x += kIntLanes) {
    const int start = Min(x, kCount - kIntLanes);
    StoreU(LoadU(kInts, in + start), kInts, out + start);
  }
}

// Writes kNetworkSide columns from `left`, at the scale of the layer. `scale_change` is the source's scale minus that.
HWY_INLINE void GatherRow(const int32_t* HWY_RESTRICT in, int left, int scale_change, int32_t* HWY_RESTRICT out) {
  constexpr int kCount = kNetworkSide;
  if (scale_change == 0) {
    CopyQuads<kCount>(in + left, out);
  } else if (scale_change < 0) {
    for (int x = 0; x < kCount; ++x) out[x] = in[2 * (left + x)];
  } else {
    const int32_t* const first = in + (left + 1) / 2;
    out[0] = first[-(left & 1)];
    int32_t* const pairs = out + (left & 1);
    for (int i = 0; i < kBlockSide / 2 + 1; ++i) pairs[2 * i] = pairs[2 * i + 1] = first[i];
  }
}

// Gathers one source for `row_count` rows from (left, top). Returns the address of the next source's first quad.
int32_t* GatherSource(const RefinementArrays& nodes, int source, const refinement::TensorSpec& target, int left,
                      int top, int row_count, int32_t* tile) {
  const refinement::TensorSpec& spec = refinement::kTensors[source];
  const int scale_change = spec.scale - target.scale;
  const int source_height = spec.GetExtent(nodes.planes.height);
  const int target_height = target.GetExtent(nodes.planes.height);
  for (int part = 0; part < (scale_change < 0 ? 4 : 1); ++part) {
    // The first column that is padding.
    const int end_x =
        scale_change < 0 ? (nodes.tensors[source].width + 1 - part % 2) / 2 : target.GetExtent(nodes.planes.width);
    for (int quad = 0; quad < spec.channel_count / 4; ++quad, tile += kNetworkPixelCount) {
      const int32_t* const first_row = nodes.GetQuads(source, quad, 0) + part % 2;
      const ptrdiff_t pitch = nodes.tensors[source].pitch();
      for (int y = top; y < top + row_count; ++y) {
        int32_t* const out = tile + (y - top) * kNetworkSide;
        const int source_y = scale_change < 0 ? 2 * y + part / 2 : y >> scale_change;
        if (y < 0 || y >= target_height || source_y >= source_height) {
          std::fill_n(out, kNetworkSide, 0);
          continue;
        }
        GatherRow(first_row + source_y * pitch, left, scale_change, out);
        if (left < 0) out[0] = 0;
        if (end_x - left < kNetworkSide) out[end_x - left] = 0;
      }
    }
  }
  return tile;
}

void ComputeTensorTile(const Job& job, int tile_x, int tile_y, const Scratch& scratch) {
  static const std::vector<PackedLayer> layers = PackNetwork(refinement::GetRefinementNetwork());
  const RefinementArrays& nodes = job.workspace.refinement;
  const refinement::TensorSpec& spec = refinement::kTensors[job.tensor];
  const int left = tile_x * kBlockSide;
  const int top = tile_y * kTensorTileHeight;
  const ImageSize size{Min(kBlockSide, spec.GetExtent(nodes.planes.width) - left),
                       Min(kTensorTileHeight, spec.GetExtent(nodes.planes.height) - top)};
  const int radius = spec.kernel_size / 2;
  const auto [inputs, outputs] = scratch.activations;
  int32_t* next_input = inputs;
  for (const refinement::Tensor source : spec.sources) {
    if (source == refinement::kNoTensor) continue;
    next_input = GatherSource(nodes, source, spec, left - radius, top - radius, size.height + 2 * radius, next_input);
  }
  RunHiddenLayer(layers[refinement::GetLayerIndex(job.tensor)], inputs, size, outputs);
  const ptrdiff_t pitch = nodes.tensors[job.tensor].pitch();
  for (int quad = 0; quad < spec.channel_count / 4; ++quad) {
    int32_t* const first_row = nodes.GetQuads(job.tensor, quad, top) + left;
    for (int y = 0; y < size.height; ++y) {
      CopyQuads<kBlockSide>(outputs + quad * kNetworkPixelCount + y * kNetworkSide, first_row + y * pitch);
    }
  }
}
