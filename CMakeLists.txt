cmake_minimum_required(VERSION 4.4)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(Rafter VERSION ${version} DESCRIPTION "GPU kernels that tune themselves" LANGUAGES C)

option(RAFTER_COMMAND "Build the rafter command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(RAFTER_PYTHON_PACKAGE "Build the Python package, as pip does" OFF)
option(RAFTER_TESTS "Build the tests and benchmarks, which need Check and OpenCV 4" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Rafter needs GCC 16 or later, and this is ${CMAKE_C_COMPILER_VERSION}")
endif()
foreach(language C CXX)
  set(CMAKE_${language}_STANDARD 23)
  set(CMAKE_${language}_STANDARD_REQUIRED ON)
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# No contraction: the host's roundings are part of the result.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -ffp-contract=off -fno-math-errno)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
include_directories(. include)

include(GNUInstallDirs)
include(cmake/Embed.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(RAFTER_PACKAGES OpenCL sqlite3 expat jansson zlib)
pkg_check_modules(RafterDependencies REQUIRED IMPORTED_TARGET ${RAFTER_PACKAGES})
set(RAFTER_LIBRARIES PkgConfig::RafterDependencies Threads::Threads m ${CMAKE_DL_LIBS})

# Plumbing, of which the library and the command each have a private copy.
add_library(rafter_base OBJECT base/array.c base/clock.c base/error.c base/file.c)
target_link_libraries(rafter_base PUBLIC ${RAFTER_LIBRARIES})

rafter_embed(kernel_files rf_kernel_files cl-kernels)
rafter_embed(table_files rf_table_files platforms/tables)
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
  platforms/*.c tuner/*.c host/io/*.c host/cascade/*.c host/conv/*.c host/kernel/*.c
  host/sparse/*.c host/vector/*.c)
add_library(rafter_objects OBJECT ${library_sources} host/standard.c host/status.c
  ${kernel_files} ${table_files})
target_compile_definitions(rafter_objects PRIVATE RAFTER_VERSION="${PROJECT_VERSION}")
target_link_libraries(rafter_objects PUBLIC ${RAFTER_LIBRARIES})

# The program that trials run in is made of the same objects, and then compiled into the library.
add_library(rafter_parts STATIC $<TARGET_OBJECTS:rafter_objects> $<TARGET_OBJECTS:rafter_base>)
target_link_libraries(rafter_parts PUBLIC ${RAFTER_LIBRARIES})
add_executable(rafter_worker host/worker/main.c)
target_link_libraries(rafter_worker PRIVATE rafter_parts)
set(worker_path ${PROJECT_BINARY_DIR}/worker/rafter_worker)
set_target_properties(rafter_worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/worker)
configure_file(cmake/worker_program.c.in worker_program.c @ONLY)
add_library(rafter_worker_program OBJECT ${PROJECT_BINARY_DIR}/worker_program.c)
set_source_files_properties(${PROJECT_BINARY_DIR}/worker_program.c PROPERTIES OBJECT_DEPENDS ${worker_path})
add_dependencies(rafter_worker_program rafter_worker)

set(all_objects $<TARGET_OBJECTS:rafter_objects> $<TARGET_OBJECTS:rafter_base>
  $<TARGET_OBJECTS:rafter_worker_program>)
# For the tests and benchmarks, which reach inside.
add_library(rafter_internals STATIC ${all_objects})
target_link_libraries(rafter_internals PUBLIC ${RAFTER_LIBRARIES})

add_library(rafter SHARED ${all_objects})
set_target_properties(rafter PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# An archive hides nothing by itself, so the objects are merged and their hidden names made local.
add_custom_command(OUTPUT rafter_merged.o
  COMMAND ${CMAKE_LINKER} -r -o rafter_merged.o ${all_objects}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden rafter_merged.o
  DEPENDS rafter_objects rafter_base rafter_worker_program ${all_objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(rafter_static STATIC rafter_merged.o)
set_target_properties(rafter_static PROPERTIES OUTPUT_NAME rafter LINKER_LANGUAGE C)

foreach(library rafter rafter_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${RAFTER_LIBRARIES})
  add_library(Rafter::${library} ALIAS ${library})
endforeach()

# How the command and the Python package put results.
file(GLOB report_sources CONFIGURE_DEPENDS host/report/*.c)
add_library(rafter_reports STATIC EXCLUDE_FROM_ALL ${report_sources})
target_link_libraries(rafter_reports PUBLIC rafter_static ${RAFTER_LIBRARIES})

if(RAFTER_COMMAND)
  pkg_check_modules(RafterImages REQUIRED IMPORTED_TARGET lept libexif GraphicsMagick)
  # Apart, because the tests and benchmarks read photos too.
  file(GLOB photo_sources CONFIGURE_DEPENDS host/cli/photo/*.c)
  add_library(rafter_photos STATIC ${photo_sources})
  target_link_libraries(rafter_photos PUBLIC PkgConfig::RafterImages)
  file(GLOB command_sources CONFIGURE_DEPENDS host/cli/*.c)
  add_executable(rafter_command ${command_sources})
  set_target_properties(rafter_command PROPERTIES OUTPUT_NAME rafter)
  target_link_libraries(rafter_command PRIVATE rafter_reports rafter_base rafter_photos)
  install(TARGETS rafter_command)
  add_subdirectory(examples)
endif()

if(RAFTER_PYTHON_PACKAGE OR RAFTER_TESTS)
  add_subdirectory(host/python)
endif()

if(RAFTER_TESTS)
  enable_testing()
  enable_language(CXX)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
