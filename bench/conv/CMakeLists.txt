find_library(DNNL_LIBRARY dnnl)
find_path(DNNL_INCLUDE oneapi/dnnl/dnnl.h)
if(DNNL_INCLUDE)
  # Version 3 has another interface.
  file(STRINGS ${DNNL_INCLUDE}/oneapi/dnnl/dnnl_version.h dnnl_is_2 REGEX "VERSION_MAJOR +2$")
endif()
if(OpenMP_FOUND AND DNNL_LIBRARY AND dnnl_is_2)
  add_executable(bench_conv_cpu bench_conv_cpu.c clblast_peer.c filter_suite.c layer.c layer_suite.c
    onednn_peer.c opencv_peer.cpp request.c samples.c suite.c)
  target_compile_definitions(bench_conv_cpu PRIVATE BENCH_LAYERS="${CMAKE_CURRENT_SOURCE_DIR}/layers.txt")
  target_include_directories(bench_conv_cpu SYSTEM PRIVATE ${DNNL_INCLUDE} ${OPENCV_INCLUDE})
  target_link_libraries(bench_conv_cpu PRIVATE bench_testbed rafter_internals PkgConfig::CLBlast
    ${DNNL_LIBRARY} ${OPENCV_LIBRARIES} OpenMP::OpenMP_C)
  set_target_properties(bench_conv_cpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endif()
