add_subdirectory(remote)

# stereobp::client: the remote client, plus the functions of client.h and calibration.h that use the engine.
stereobp_add_library(client UNITY PUBLIC stereobp_remote_client stereobp_engine
                     PRIVATE stereobp_calibration_files stereobp_convert)
add_library(stereobp::client ALIAS stereobp_client)
