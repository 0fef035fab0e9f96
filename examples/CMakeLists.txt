# Also a project of its own, on an installed Rafter: cmake -S examples -B build-examples
cmake_minimum_required(VERSION 4.4)
project(RafterExamples LANGUAGES C)
set(CMAKE_C_STANDARD 23)
if(NOT TARGET Rafter::rafter)
  find_package(Rafter REQUIRED)
endif()

foreach(example detect_stream tune_kernel)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE Rafter::rafter)
endforeach()

add_executable(conjugate_gradient conjugate_gradient.c cg.c poisson.c)
target_link_libraries(conjugate_gradient PRIVATE Rafter::rafter m)

find_path(OPENCV_INCLUDE opencv2/core.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE opencv_core)
if(OPENCV_INCLUDE AND OPENCV_CORE AND (RAFTER_TESTS OR PROJECT_IS_TOP_LEVEL))
  enable_language(CXX)
  add_executable(opencv_mat opencv_mat.cpp)
  target_include_directories(opencv_mat SYSTEM PRIVATE ${OPENCV_INCLUDE})
  target_link_libraries(opencv_mat PRIVATE Rafter::rafter ${OPENCV_CORE})
endif()
