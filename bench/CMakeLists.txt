find_path(OPENCV_INCLUDE opencv2/objdetect.hpp PATH_SUFFIXES opencv4 REQUIRED)
set(OPENCV_LIBRARIES opencv_objdetect opencv_imgproc opencv_core CACHE STRING "How to link OpenCV 4")

add_library(opencv_peer STATIC opencv_peer.cpp)
target_include_directories(opencv_peer SYSTEM PRIVATE ${OPENCV_INCLUDE})
target_link_libraries(opencv_peer PUBLIC ${OPENCV_LIBRARIES})

add_library(bench_check STATIC check.c)

add_library(bench_pictures STATIC picture.c)
target_link_libraries(bench_pictures PUBLIC bench_check rafter_photos)

foreach(program bench_detect bench_calls)
  add_executable(${program} ${program}.c measure.c)
  target_link_libraries(${program} PRIVATE rafter_static rafter_base bench_pictures opencv_peer)
endforeach()

add_library(bench_spaces STATIC recording.c replayer.c subject.c)
target_link_libraries(bench_spaces PUBLIC bench_pictures rafter_internals)
foreach(program record replay judge_model)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE bench_spaces rafter_base)
endforeach()

pkg_check_modules(CLBlast REQUIRED IMPORTED_TARGET clblast)
add_executable(clblast_peer clblast_peer.c)
target_link_libraries(clblast_peer PRIVATE bench_pictures bench_check rafter_base rafter_internals PkgConfig::CLBlast)

add_library(bench_testbed STATIC lists.c table.c testbed.c)
target_link_libraries(bench_testbed PUBLIC bench_check m)

# The sparse products' peers on NVIDIA's GPUs are built where the toolkit is found.
# cusparseSpMV_preprocess came with CUDA 12.4.
find_package(CUDAToolkit)
if(TARGET CUDA::cusparse AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.4)
  set(bench_has_cuda 1)
  target_sources(bench_testbed PRIVATE cuda_stream.c)
  target_link_libraries(bench_testbed PRIVATE CUDA::cudart_static)
else()
  set(bench_has_cuda 0)
endif()
target_compile_definitions(bench_testbed PUBLIC BENCH_CUDA=${bench_has_cuda})

find_package(OpenMP)
add_subdirectory(conv)
add_subdirectory(sparse)
include(solver.cmake OPTIONAL)
