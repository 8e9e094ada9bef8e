set(STEREOBP_WEIGHTS ${CMAKE_CURRENT_SOURCE_DIR}/descriptor.weights CACHE FILEPATH "Learned cost weight file")
set(STEREOBP_REFINEMENT_WEIGHTS ${CMAKE_CURRENT_SOURCE_DIR}/refinement/refinement.weights
    CACHE FILEPATH "Refinement network weight file")

# Embeds FILE as the array NAME in HEADER. configure_file rewrites the header only if it changed.
function(stereobp_embed_weights file name header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  execute_process(
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=weights.tmp -DNAME=${name} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
  configure_file(${CMAKE_CURRENT_BINARY_DIR}/weights.tmp ${header} COPYONLY)
endfunction()
stereobp_embed_weights(${STEREOBP_WEIGHTS} kDescriptorWeights descriptor_weights.h)
stereobp_embed_weights(${STEREOBP_REFINEMENT_WEIGHTS} kRefinementWeights refinement_weights.h)

stereobp_add_library(networks DIRECTORIES . refinement PUBLIC stereobp_plan)
target_include_directories(stereobp_networks SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
