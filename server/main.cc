#include "server/run.h"

int main(int argc, char** argv) { return stereobp::server::RunServer(argc, argv, stereobp::server::MakeMatcherSet); }
