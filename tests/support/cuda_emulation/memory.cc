#include "tests/support/cuda_emulation/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace cuda_emulation {
namespace {

constexpr char kCanaryByte = 0x5c;
constexpr size_t kAllocationAlignment = 256;

size_t GetPageBytes() { return sysconf(_SC_PAGESIZE); }
size_t RoundUp(size_t value, size_t alignment) { return (value + alignment - 1) / alignment * alignment; }

}  // namespace

GuardedBlock::GuardedBlock(size_t bytes, size_t alignment) : size_(bytes), page_bytes_(RoundUp(bytes, GetPageBytes())) {
  void* mapping = mmap(nullptr, page_bytes_ + 2 * GetPageBytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  pages_ = static_cast<char*>(mapping) + GetPageBytes();
  data_ = pages_ + page_bytes_ - RoundUp(bytes, alignment);
  SetAccessible(true);
}

GuardedBlock::~GuardedBlock() { munmap(pages_ - GetPageBytes(), page_bytes_ + 2 * GetPageBytes()); }

void GuardedBlock::Poison(RandomEngine& random) {
  uint64_t state = random();
  for (size_t offset = 0; offset < size_; offset += sizeof state) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    const uint64_t word = state ^ state >> 32;
    std::memcpy(data_ + offset, &word, std::min(sizeof word, size_ - offset));
  }
  std::fill(pages_, data_, kCanaryByte);
  std::fill(data_ + size_, pages_ + page_bytes_, kCanaryByte);
}

bool GuardedBlock::AreCanariesIntact() const {
  const auto is_intact = [](const char* begin, const char* end) {
    return begin == end || (*begin == kCanaryByte && std::memcmp(begin, begin + 1, end - begin - 1) == 0);
  };
  return is_intact(pages_, data_) && is_intact(data_ + size_, pages_ + page_bytes_);
}

void GuardedBlock::SetAccessible(bool accessible) {
  if (mprotect(pages_, page_bytes_, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) throw std::bad_alloc();
}

void GuardedBlock::ReleasePages() {
  madvise(pages_, page_bytes_, MADV_DONTNEED);
  SetAccessible(false);
}

void* Heap::Allocate(size_t bytes, int device, RandomEngine& random) {
  auto block = std::make_unique<GuardedBlock>(bytes, kAllocationAlignment);
  block->Poison(random);
  block->SetAccessible(device == kPinned);
  live_.push_back({std::move(block), device});
  return live_.back().block->data();
}

bool Heap::Free(const void* pointer, bool pinned) {
  const auto found = std::ranges::find_if(live_, [&](const Allocation& a) { return a.block->data() == pointer; });
  if (found == live_.end() || (found->device == kPinned) != pinned) return false;
  found->block->ReleasePages();
  freed_.push_back(std::move(*found));
  live_.erase(found);
  return true;
}

const Allocation* Heap::Find(const void* address, size_t bytes) const {
  const auto found =
      std::ranges::find_if(live_, [&](const Allocation& a) { return a.block->Contains(address, bytes); });
  return found == live_.end() ? nullptr : &*found;
}

size_t Heap::GetLiveBytes(int device) const {
  size_t bytes = 0;
  for (const Allocation& allocation : live_) bytes += allocation.device == device ? allocation.block->size() : 0;
  return bytes;
}

bool Heap::AreCanariesIntact() const {
  return std::ranges::all_of(live_, [](const Allocation& a) { return a.block->AreCanariesIntact(); });
}

void Heap::SetDeviceMemoryAccessible(bool accessible) {
  for (const Allocation& allocation : live_) {
    if (allocation.device != kPinned) allocation.block->SetAccessible(accessible);
  }
}

}  // namespace cuda_emulation
