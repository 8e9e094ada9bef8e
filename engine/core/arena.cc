#include "engine/core/arena.h"

#include <sys/mman.h>

#include <new>

namespace stereobp {

size_t Arena::RoundUpSize(size_t bytes) {
  constexpr size_t kHugePageBytes = size_t{2} << 20;
  return (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
}

std::byte* Arena::Reserve(size_t bytes) {
  if (bytes <= size_) return data_;
  Release();
  const size_t size = RoundUpSize(bytes);
  void* const data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  // Huge pages save thousands of page faults in the first frame, and spread the buffers evenly over the L2 cache sets.
  madvise(data, size, MADV_HUGEPAGE);
  data_ = static_cast<std::byte*>(data);
  size_ = size;
  return data_;
}

void Arena::Release() {
  if (data_ != nullptr) munmap(data_, size_);
  data_ = nullptr;
  size_ = 0;
}

}  // namespace stereobp
