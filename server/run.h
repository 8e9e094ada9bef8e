// The lifecycle of the server process: start, serve until a signal or a fatal error, drain, and exit.
#pragma once

#include <functional>

#include "server/scheduling/matcher_set.h"

namespace stereobp::server {

// MakeMatcherSet, or a replacement in tests.
using MatcherSetFactory = std::function<MatcherSet(const MatcherSetOptions&)>;

// Must be called from main(), before any thread starts. It returns only if the server does not start, with the exit
// status: 0 after --help or --version, 2 for an invalid flag, and otherwise 1. A started server terminates the process,
// with status 0 after SIGTERM, SIGINT or SIGHUP, and 1 after a fatal error.
int RunServer(int argc, const char* const* argv, const MatcherSetFactory& make_matcher_set);

}  // namespace stereobp::server
