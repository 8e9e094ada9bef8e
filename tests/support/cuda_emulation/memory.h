// The emulator's memory: blocks between guard pages, which expose out-of-bounds accesses, and the allocation table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

namespace cuda_emulation {

using RandomEngine = std::mt19937_64;

// A memory block between two inaccessible guard pages. It ends as close to the second as its alignment allows.
class GuardedBlock {
 public:
  GuardedBlock(size_t bytes, size_t alignment);
  GuardedBlock(const GuardedBlock&) = delete;
  GuardedBlock& operator=(const GuardedBlock&) = delete;
  ~GuardedBlock();

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool Contains(const void* address, size_t bytes) const {
    const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data_);
    return offset <= size_ && bytes <= size_ - offset;
  }

  // Fills the block with random bytes, and the gaps between it and the guard pages with canary bytes.
  void Poison(RandomEngine& random);
  [[nodiscard]] bool AreCanariesIntact() const;
  void SetAccessible(bool accessible);
  // Releases the physical pages but keeps the address range reserved, so a stale pointer never aliases a later
  // allocation.
  void ReleasePages();

 private:
  size_t size_;
  size_t page_bytes_;
  char* pages_;
  char* data_;
};

inline constexpr int kPinned = -1;

struct Allocation {
  std::unique_ptr<GuardedBlock> block;
  int device;  // Device index, or kPinned.
};

class Heap {
 public:
  void* Allocate(size_t bytes, int device, RandomEngine& random);
  // Returns false unless `pointer` is the start of a live allocation of the kind that `pinned` selects.
  bool Free(const void* pointer, bool pinned);

  // Returns the live allocation that contains the whole range, or null.
  [[nodiscard]] const Allocation* Find(const void* address, size_t bytes) const;
  [[nodiscard]] size_t GetLiveBytes(int device) const;
  [[nodiscard]] bool AreCanariesIntact() const;
  // Device memory is accessible only while queued work runs.
  void SetDeviceMemoryAccessible(bool accessible);

 private:
  std::vector<Allocation> live_;
  std::vector<Allocation> freed_;
};

}  // namespace cuda_emulation
