stereobp_add_library(transport UNITY PUBLIC stereobp_messages PkgConfig::GRPC)
