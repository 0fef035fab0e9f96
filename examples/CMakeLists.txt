# Also a project of its own, on an installed Rafter: cmake -S examples -B build-examples
cmake_minimum_required(VERSION 3.21)
project(RafterExamples LANGUAGES C)
if(NOT TARGET Rafter::rafter)
  find_package(Rafter REQUIRED)
endif()

add_executable(detect_stream detect_stream.c)
target_link_libraries(detect_stream PRIVATE Rafter::rafter)
