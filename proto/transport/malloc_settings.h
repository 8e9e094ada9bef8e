// By default, glibc returns each freed image-sized block to the kernel, so every frame's message buffers incur page
// faults. The programs that send or receive frames avoid that with these settings.
#pragma once

#include <malloc.h>

namespace stereobp::transport {

// Makes malloc retain freed image-sized blocks. It affects the whole process and is not thread-safe: call it from
// main(), before any thread starts.
inline void RetainFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // The maximum that glibc allows.
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

}  // namespace stereobp::transport
