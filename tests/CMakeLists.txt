pkg_check_modules(Check REQUIRED IMPORTED_TARGET check)

add_library(test_support STATIC support/fixtures.c support/cascades.c support/compare.c
  support/convolutions.c support/machine.c support/main.c support/toy.c
  support/arrays.c support/matrices.c support/products.c support/sparse_reference.c)
target_link_libraries(test_support PUBLIC bench_pictures opencv_peer PkgConfig::Check)

# Where scripts/samples puts the photos, and caches that all suites share and the user's never see.
set(RAFTER_SAMPLES ${PROJECT_SOURCE_DIR}/build/samples CACHE PATH "The tests' photos")
set(environment RAFTER_SAMPLES=${RAFTER_SAMPLES} XDG_CACHE_HOME=${PROJECT_SOURCE_DIR}/build/test-cache
  RAFTER_EXAMPLES=${PROJECT_SOURCE_DIR}/examples
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0)
# PoCL's compiler replaces a thread's signal stack, which AddressSanitizer would then try to unmap.
# Its guess at the thread storage of loaded libraries can crash the search for leaks.
set(asan_options ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0)
list(APPEND environment ${asan_options})

set(launch ${CMAKE_CURRENT_SOURCE_DIR}/support/launch)
file(GLOB suites CONFIGURE_DEPENDS */test_*.c)
foreach(source IN LISTS suites)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support rafter_internals)
  add_test(NAME ${name} COMMAND ${launch} $<TARGET_FILE:${name}>)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endforeach()

add_executable(dump_kernels tools/dump_kernels.c)
target_link_libraries(dump_kernels PRIVATE rafter_internals)

# The presets' Python is Debian's, which has pytest, Pillow and OpenCV 4's cv2.
find_package(Python REQUIRED COMPONENTS Interpreter)
list(APPEND environment RAFTER_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1)
# These test the interfaces, so PoCL need not compile each kernel again for its size of groups.
list(APPEND environment POCL_WORK_GROUP_SPECIALIZATION=0)
set(python_path ${PROJECT_BINARY_DIR}/python)
file(GLOB scripts CONFIGURE_DEPENDS */test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME ${name}
    COMMAND ${launch} ${Python_EXECUTABLE} -m pytest -q --tb=short -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${python_path})
endforeach()

# The longest start first.
set_tests_properties(test_configurations test_stock test_tuner test_wheel PROPERTIES COST 1)

# An interpreter can load a module with AddressSanitizer only if that comes first.
if(CMAKE_C_FLAGS MATCHES "sanitize=address")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(TEST test_classifier test_constants test_conv test_kernel test_sparse
    APPEND PROPERTY ENVIRONMENT "LD_PRELOAD=${asan} libstdc++.so.6" ${asan_options}:detect_leaks=0)
endif()
