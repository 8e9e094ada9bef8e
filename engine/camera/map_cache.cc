#include <algorithm>
#include <utility>

#include "stereobp/camera.h"

namespace stereobp {

std::shared_ptr<const RectificationMaps> MapCache::Find(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto entry = std::ranges::find(entries_, key, &Entry::key);
  if (entry == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, entry);
  return entry->maps;
}

void MapCache::Insert(const Key& key, std::shared_ptr<const RectificationMaps> maps) {
  constexpr size_t kMaxEntryCount = 256;  // Bounds the linear search in Find.
  const size_t size_bytes = maps->runs().size_bytes() + maps->Gaps(0).size_bytes() + maps->Gaps(1).size_bytes();
  const std::scoped_lock lock(mutex_);
  // The key is already present if two threads built the same maps concurrently.
  if (size_bytes > max_bytes_ || std::ranges::contains(entries_, key, &Entry::key)) return;
  total_bytes_ += size_bytes;
  entries_.push_front({key, std::move(maps), size_bytes});
  while (total_bytes_ > max_bytes_ || entries_.size() > kMaxEntryCount) {
    total_bytes_ -= entries_.back().size_bytes;
    entries_.pop_back();
  }
}

}  // namespace stereobp
