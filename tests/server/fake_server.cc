// The server executable with fake matchers. SIGUSR1 unblocks the frames that have FakeAction::kBlock.
#include <csignal>

#include "server/run.h"
#include "tests/server/scheduling/fake_matcher.h"

int main(int argc, char** argv) {
  static stereobp::test::FakeMatcherState state;
  std::signal(SIGUSR1, [](int) { state.is_unblocked = true; });
  return stereobp::server::RunServer(argc, argv, [](const stereobp::server::MatcherSetOptions& options) {
    return stereobp::test::MakeFakeMatcherSet(options.worker_count.value_or(2), state);
  });
}
