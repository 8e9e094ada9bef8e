# The scheduler and the worker threads. It uses no protobuf messages.
stereobp_add_library(server_scheduling UNITY PUBLIC stereobp_matcher stereobp_server_base)
