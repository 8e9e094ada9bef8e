// The entry point of the `stereobp` command.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <system_error>

#include "client/cli/flags/command_line.h"
#include "client/cli/output/console.h"
#include "proto/transport/malloc_settings.h"

namespace {

// Page faults take about a sixth of the time of a run on one large frame. This grows the heap, which
// RetainFreedMemory prevents from shrinking, and enables transparent huge pages for it. Untouched pages use no memory.
void ReserveHugePageHeap() {
  constexpr size_t kHugePageBytes = 2 << 20;
  constexpr size_t kBlockBytes =
      14 * kHugePageBytes;  // malloc would serve a larger block with mmap, not from the heap.
  std::array<void*, 3> blocks = {};
  for (void*& block : blocks) {
    block = std::aligned_alloc(kHugePageBytes, kBlockBytes);
    if (block != nullptr) madvise(block, kBlockBytes, MADV_HUGEPAGE);
  }
  for (void* block : blocks) std::free(block);
}

// A closed standard descriptor would be reused for the next file or socket, which would then receive printed text. A
// read-only placeholder makes the writes fail instead.
void ReserveStandardDescriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

// Prints an error and returns false if this or any earlier write to standard output has failed.
bool FlushStandardOutput() {
  const std::string reason = std::fflush(stdout) != 0 ? ": " + std::generic_category().message(errno) : "";
  if (std::ferror(stdout) == 0) return true;
  stereobp::cli::PrintMessage("cannot write to standard output" + reason);
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  ReserveStandardDescriptors();
  std::signal(SIGXFSZ, SIG_IGN);  // A write beyond the file size limit then fails like one to a full disk.
  stereobp::transport::RetainFreedMemory();
  ReserveHugePageHeap();
  try {
    const int exit_status = stereobp::cli::RunCommandLine(argc, argv);
    return FlushStandardOutput() || exit_status != 0 ? exit_status : 1;
  } catch (const std::exception& error) {
    FlushStandardOutput();
    stereobp::cli::PrintMessage(error.what());
    return 1;
  }
}
