stereobp_add_library(io UNITY PUBLIC stereobp_core PRIVATE PkgConfig::CODECS)
