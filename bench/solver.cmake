# The example's conjugate gradients beside cuSPARSE with cuBLAS.
if(TARGET bench_cusparse AND TARGET CUDA::cublas)
  add_executable(bench_solver bench_solver.c solver_peer.c ../examples/cg.c ../examples/poisson.c)
  target_link_libraries(bench_solver PRIVATE bench_products rafter_static rafter_base CUDA::cusparse
    CUDA::cublas)
endif()
