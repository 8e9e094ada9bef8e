#include "stereobp/history.h"

#include "engine/temporal/state.h"

namespace stereobp {

StreamHistory::StreamHistory() = default;
StreamHistory::~StreamHistory() = default;
StreamHistory::StreamHistory(StreamHistory&&) noexcept = default;
StreamHistory& StreamHistory::operator=(StreamHistory&&) noexcept = default;

size_t StreamHistory::BytesFor(ImageSize size, const Params& params) {
  if (params.temporal) return State::ComputeBytes(size);
  return params.self_tuning_iterations > 0 ? sizeof(StreamHistory) : 0;
}

void StreamHistory::Reset() { *this = {}; }

}  // namespace stereobp
