/* What every kernel may assume, on every back end. */

/* Results are compared bit for bit with the host's: a fused multiply-add is always spelled out. */
#pragma OPENCL FP_CONTRACT OFF

/* For the headers that kernels share with the host. */
#define RF_KERNEL
typedef uint uint32_t;

#define INLINE static inline __attribute__((always_inline))
#define KERNEL_FOR(group_size) __kernel __attribute__((reqd_work_group_size(group_size, 1, 1)))

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
