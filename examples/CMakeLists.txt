# Also a project of its own, on an installed Rafter: cmake -S examples -B build-examples
cmake_minimum_required(VERSION 3.21)
project(RafterExamples LANGUAGES C)
if(NOT TARGET Rafter::rafter)
  find_package(Rafter REQUIRED)
endif()

foreach(example detect_stream tune_kernel)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE Rafter::rafter)
endforeach()
