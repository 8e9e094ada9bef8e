#include <sched.h>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/core/text.h"
#include "engine/matcher/backend_matcher.h"

namespace stereobp {

std::unique_ptr<Matcher> MakeCpuMatcher(int threads, int max_vector_bits) {
  CheckRange("threads", threads, 1, CPU_SETSIZE);
  return std::make_unique<BackendMatcher>(cpu::MakeBackend(threads, SelectSimdTarget(max_vector_bits)));
}

}  // namespace stereobp
