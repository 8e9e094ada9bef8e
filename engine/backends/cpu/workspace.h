// The memory layout of one run of the CPU back end. All arrays are parts of one reusable block.
//
// Kernels process whole vectors, tiles and blocks. Values that they compute beyond the image border are stored in
// padding and never affect a result, so no array has to be cleared.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/backends/cpu/volume/arrays.h"
#include "engine/core/arena.h"
#include "engine/core/evidence.h"
#include "engine/core/outline.h"
#include "engine/core/pixel_arithmetic.h"
#include "engine/core/seeds.h"
#include "engine/core/simd.h"
#include "engine/networks/descriptor.h"
#include "engine/networks/refinement/plane_filter.h"
#include "engine/plan/frame_plan.h"

namespace stereobp::cpu {

inline constexpr int kMaxVectorBytes = 64;
inline constexpr int kTilesPerBlockSide = kBlockSide / kTileSide;

// ForEachSetBit visits bits in batches of this size, so a list that it fills needs this many spare elements.
inline constexpr int kBitBatchSize = 8;

// The rows of every image are cache-aligned, extend to a multiple of kBlockSide, and have this many padding elements on
// each side.
inline constexpr int kRowPadding = 32;

// A view of disparity map cells; see core/pixel_arithmetic.h.
using MapView = BasicImageView<uint16_t>;

// The features of one column of a block. Each array has one byte per row.
template <int kByteCount>
struct alignas(kMaxVectorBytes) FeatureColumn {
  static constexpr int kDescriptorBytes = kByteCount;

  uint8_t descriptor[kDescriptorBytes][kBlockSide];  // The census transform or the learned descriptor.
  uint8_t gradient[kBlockSide];
};

using CensusColumn = FeatureColumn<2>;
using LearnedColumn = FeatureColumn<networks::kDescriptorBits / 8>;

// The side of a block including the border that the network's convolutions require.
inline constexpr int kNetworkSide = kBlockSide + 2 * networks::kConvolutionRadius;
// The elements of one array of activations, including padding for vectors that overrun it. See convolution-inl.h.
inline constexpr int kNetworkPixelCount = (kNetworkSide * kNetworkSide / 16 + 6) * 16;

// The label of each slot of a tile. The low and high bytes are separate so that a byte shuffle can look them up.
struct Band {
  uint8_t low[kMaxSlots];
  uint8_t high[kMaxSlots];

  [[nodiscard]] int GetLabel(int slot) const { return low[slot] | high[slot] << 8; }
};

// The arrays of one pyramid level.
struct LevelArrays {
  // The left and right views. The first and last pixels of each row are replicated kMaxMedianStride times.
  std::array<GrayView, 2> gray;
  std::array<MapView, 2> maps;     // A median reads maps[0] and writes maps[1]; then the two are swapped.
  BasicImageView<uint8_t> best;    // The minimum belief.
  BasicImageView<uint8_t> margin;  // The second-best belief minus the minimum.
  // A level has either `right_census` or `descriptors`. In the right view, the first and last columns of each row of
  // blocks are replicated kTileSide times.
  CensusColumn* right_census = nullptr;
  std::array<LearnedColumn*, 2> descriptors = {};
  ptrdiff_t feature_pitch = 0;  // Columns per row of blocks.
  Band* bands = nullptr;
  ptrdiff_t band_pitch = 0;  // Bands per row of tiles.

  // The current disparity map.
  [[nodiscard]] const MapView& map() const { return maps[0]; }
  // These two return column 0 of a row of blocks.
  [[nodiscard]] CensusColumn* GetRightCensus(int block_y) const { return right_census + block_y * feature_pitch; }
  [[nodiscard]] LearnedColumn* GetDescriptors(int view, int block_y) const {
    return descriptors[view] + block_y * feature_pitch;
  }
  [[nodiscard]] Band& GetBand(int tile_x, int tile_y) const { return bands[tile_y * band_pitch + tile_x]; }
};

// The speckle filter's state: the horizontal runs of connected cells, and a union-find forest that merges runs into
// connected components.
struct RunForest {
  struct IndexRange {
    int32_t begin;
    int32_t end;
  };

  IndexRange* row_ranges = nullptr;  // The run indices of each row.
  // Indexed by run.
  uint16_t* first_x = nullptr;
  uint16_t* last_x = nullptr;
  int32_t* parent = nullptr;  // A root is its own parent.
  int32_t* area = nullptr;    // For a root, the cell count of its component.
  // One bit per cell, set where a run starts. Each row has block_column_count() elements.
  uint64_t* start_masks = nullptr;
};

// Two descriptor bytes per column of a strip, each stored as two nibbles.
inline constexpr int kSeedNibbleCount = 4;
inline constexpr int kSeedColumnsPerTask = 8;

// The arrays of the seed search; see core/seeds.h.
struct SeedArrays {
  MapView labels;  // A label or kNoSeed for each seed.
  uint8_t* nibbles = nullptr;
  ptrdiff_t pitch = 0;

  // Returns the first of kSeedNibbleCount rows, which are `pitch` bytes apart and have one nibble per column.
  [[nodiscard]] uint8_t* GetNibbles(int view, int strip) const {
    return nibbles + (2 * strip + view) * kSeedNibbleCount * pitch;
  }
};

// The arrays of Stage::kValidate; see core/evidence.h. Those of a disabled test have no rows.
struct EvidenceArrays {
  // Per correlation block.
  BasicImageView<int32_t> products;
  BasicImageView<int32_t> energies;
  BasicImageView<int16_t> totals;
  // Per row of correlation windows: the weight of each narrow window, and 1 for each block in a window that fails.
  BasicImageView<uint8_t> weights;
  BasicImageView<uint8_t> uncorrelated;
  // Per periodicity block; `differences` has kMaxLag elements for each.
  BasicImageView<uint8_t> magnitudes;
  BasicImageView<uint8_t> differences;
  // Per row of periodicity windows: 1 for each block that a periodic window invalidates.
  BasicImageView<uint8_t> periodic;
};

// The plane filter's column pass processes strips of this many node columns.
inline constexpr int kNodeStripWidth = 32;

// One row of a strip. Each moment has a value per node.
template <int kCount>
struct StripMoments {
  float values[kCount][kNodeStripWidth];
};

// The arrays of the refinement network; see networks/refinement/architecture.h. They are empty if it is disabled.
struct RefinementArrays {
  // Quad q of a tensor with h rows of nodes occupies the rows from q * h.
  std::array<BasicImageView<int32_t>, refinement::kTensorCount> tensors;
  // The results of MakeNodeMeans, with the ends of each row replicated kNeighborRadius times.
  BasicImageView<int32_t> means;
  BasicImageView<int32_t> planes;
  // Indexed by [strip][row]. The totals of the row pass, and those plus the moments that arrive from above.
  StripMoments<refinement::kRowMomentCount>* row_totals = nullptr;
  StripMoments<refinement::kMomentCount>* upper_totals = nullptr;

  [[nodiscard]] int32_t* GetQuads(int tensor, int quad, int y) const {
    return tensors[tensor].Row(quad * refinement::kTensors[tensor].GetExtent(planes.height) + y);
  }
};

// The rows of Scratch::node_rows.
inline constexpr int kNodeRowBufferCount = 24;

// One thread's temporary memory.
struct Scratch {
  // Three volumes for one block; see solve-inl.h.
  uint8_t* costs = nullptr;
  uint8_t* row_sums = nullptr;
  uint8_t* column_sums = nullptr;
  uint32_t* row_buffers = nullptr;  // Three consecutive arrays of row_pitch elements.
  ptrdiff_t row_pitch = 0;
  int16_t* window_sums = nullptr;  // For Stage::kValidate: kMaxLag elements per 8 elements of row_pitch.
  int16_t* node_rows = nullptr;    // For the refinement network: kNodeRowBufferCount arrays of row_pitch elements.
  // Each has kNetworkPixelCount elements per quad of the networks' widest layer.
  std::array<int32_t*, 2> activations = {};
};

// The distance in vectors between consecutive positions of a block's volume. It is odd so that a transposition is
// distributed over all cache sets.
constexpr int GetVolumePitch(int slot_count) { return slot_count | 1; }

class Workspace {
 public:
  // Partitions `memory`, which must have size_bytes() bytes. If `memory` is null, only size_bytes() is valid.
  Workspace(const FramePlan& plan, int thread_count, SimdTarget target, std::byte* memory);

  [[nodiscard]] size_t size_bytes() const { return size_bytes_; }
  [[nodiscard]] int thread_count() const { return thread_count_; }
  // The first byte after the workspace.
  [[nodiscard]] std::byte* memory_end() const { return memory_ + size_bytes_; }
  [[nodiscard]] Scratch GetScratch(int thread) const;

  std::array<LevelArrays, kMaxLevels> levels;
  RunForest runs;
  SeedArrays seeds;
  EvidenceArrays evidence;
  RefinementArrays refinement;
  BasicImageView<UniformRun> uniform_runs;  // One per cell of core/outline.h.
  std::array<GrayView, 2> filter_outputs;   // A filter writes these; then they are swapped with levels[0].gray.
  GrayView guide;                           // The full-resolution left view before any edge filter.
  VolumeArrays volume;
  std::byte* host_scratch = nullptr;  // For engine/preprocess and engine/inference.

 private:
  Scratch AllocateScratch(BumpAllocator& allocator) const;

  int thread_count_ = 0;
  std::byte* memory_;
  int max_slot_count_ = 0;
  int max_channel_count_ = 0;  // Of the networks in use.
  int width_ = 0;
  std::byte* scratch_ = nullptr;
  size_t scratch_bytes_ = 0;  // Per thread.
  size_t size_bytes_ = 0;
};

}  // namespace stereobp::cpu
