# A program that links these adds Rafter itself: rafter_internals, or rafter_static and rafter_base.
add_library(bench_matrices STATIC assemble.c layouts.c matrices.c mesh.c patterns.c reference.c
  threads.c)
target_link_libraries(bench_matrices PUBLIC bench_check Threads::Threads m)

add_library(bench_products STATIC product.c request.c suites.c)
target_link_libraries(bench_products PUBLIC bench_matrices bench_testbed)

add_executable(bench_sparse bench_sparse.c)
target_link_libraries(bench_sparse PRIVATE bench_products rafter_static rafter_base)
set_target_properties(bench_sparse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

if(bench_has_cuda)
  add_library(bench_cusparse STATIC cusparse_peer.c)
  target_link_libraries(bench_cusparse PUBLIC bench_products CUDA::cusparse)
  target_link_libraries(bench_sparse PRIVATE bench_cusparse)
endif()

pkg_check_modules(Librsb IMPORTED_TARGET librsb)
find_library(GRAPHBLAS_LIBRARY graphblas)
find_path(GRAPHBLAS_INCLUDE GraphBLAS.h PATH_SUFFIXES suitesparse)
find_path(VIENNACL_INCLUDE viennacl/compressed_matrix.hpp)
if(OpenMP_FOUND AND Librsb_FOUND AND GRAPHBLAS_LIBRARY AND GRAPHBLAS_INCLUDE AND VIENNACL_INCLUDE)
  # ViennaCL is slow to compile, so this is built only when it is asked for.
  add_executable(bench_sparse_cpu EXCLUDE_FROM_ALL bench_sparse_cpu.c graphblas_peer.c librsb_peer.c
    viennacl_peer.cpp)
  target_include_directories(bench_sparse_cpu SYSTEM PRIVATE ${GRAPHBLAS_INCLUDE} ${VIENNACL_INCLUDE})
  target_link_libraries(bench_sparse_cpu PRIVATE bench_products rafter_static rafter_base
    PkgConfig::Librsb ${GRAPHBLAS_LIBRARY} OpenMP::OpenMP_C OpenMP::OpenMP_CXX)
  set_target_properties(bench_sparse_cpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endif()
