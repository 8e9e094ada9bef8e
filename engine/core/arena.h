// Working memory without per-frame allocation: one reusable block, and an allocator that partitions it.
#pragma once

#include <cstddef>

namespace stereobp {

// A block of host memory that grows to the largest size requested.
class Arena {
 public:
  Arena() = default;
  ~Arena() { Release(); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // The size of the block that Reserve(bytes) allocates.
  static size_t RoundUpSize(size_t bytes);

  // Returns at least `bytes` of page-aligned memory with unspecified contents. Throws std::bad_alloc.
  std::byte* Reserve(size_t bytes);
  void Release();
  [[nodiscard]] size_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

// Allocates consecutive aligned arrays from a block. With a null block it returns null pointers and only sums the
// sizes, so the same code can first measure a layout and then build it.
class BumpAllocator {
 public:
  explicit BumpAllocator(std::byte* block, size_t alignment = 64) : block_(block), alignment_(alignment) {}

  // Allocates `count` elements and returns the address of the one at index `offset`.
  template <class T>
  T* Allocate(size_t count, size_t offset = 0) {
    T* const array = block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + used_bytes_) + offset;
    used_bytes_ += (count * sizeof(T) + alignment_ - 1) & ~(alignment_ - 1);
    return array;
  }

  [[nodiscard]] size_t used_bytes() const { return used_bytes_; }

 private:
  std::byte* block_;
  size_t alignment_;  // A power of two.
  size_t used_bytes_ = 0;
};

}  // namespace stereobp
