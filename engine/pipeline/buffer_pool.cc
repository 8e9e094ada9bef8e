#include <algorithm>
#include <utility>

#include "stereobp/pipeline.h"

namespace stereobp {

std::string BufferPool::Acquire(size_t size_bytes) {
  std::string buffer;
  {
    const std::scoped_lock lock(mutex_);
    // A buffer that was truncated, as those of point clouds and regions are, matches by its capacity.
    const auto match = std::ranges::find_if(idle_buffers_, [&](const std::string& idle) {
      return idle.size() == size_bytes || idle.capacity() == size_bytes;
    });
    if (match != idle_buffers_.end()) {
      idle_bytes_ -= match->capacity();
      buffer = std::move(*match);
      idle_buffers_.erase(match);
    }
  }
  buffer.resize(size_bytes);
  return buffer;
}

void BufferPool::Release(std::string buffer) {
  constexpr size_t kMaxBufferCount = 64;  // Bounds the linear search in Acquire.
  if (buffer.capacity() > max_bytes_) return;
  const std::scoped_lock lock(mutex_);
  idle_bytes_ += buffer.capacity();
  idle_buffers_.push_front(std::move(buffer));
  while (idle_bytes_ > max_bytes_ || idle_buffers_.size() > kMaxBufferCount) {
    idle_bytes_ -= idle_buffers_.back().capacity();
    idle_buffers_.pop_back();
  }
}

}  // namespace stereobp
