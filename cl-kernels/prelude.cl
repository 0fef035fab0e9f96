/* What every kernel may assume, on every back end. */

/* Results are compared bit for bit with the host's: a fused multiply-add is always spelled out. */
#pragma OPENCL FP_CONTRACT OFF

/* For the headers that kernels share with the host. */
#define RF_KERNEL
typedef uint uint32_t;

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)
#define ROLLED _Pragma("unroll 1")

/* NVIDIA's assembler ignores the cap on registers for a kernel that states its group size. */
#ifdef REGISTERS_CAPPED
#define KERNEL_FOR(group_size) __kernel
#else
#define KERNEL_FOR(group_size) __kernel __attribute__((reqd_work_group_size(group_size, 1, 1)))
#endif

/* In place of barrier(). PoCL takes a branch that directly follows a barrier to be the same
 * for all work-items, so there an empty instruction is put between them. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define group_barrier(flags)  \
    do {                      \
        barrier(flags);       \
        __asm__ volatile(""); \
    } while (0)
#else
#define group_barrier(flags) barrier(flags)
#endif

/* CUDA's translation reads `__local` before macros are expanded. So a macro qualifies a pointer
 * with TO_LOCAL, and a local argument that is declared in one goes through sized_at_launch. */
#ifdef __CUDACC__
#define TO_LOCAL
#else
#define TO_LOCAL __local
#define sized_at_launch(argument) (argument)
#endif

/* A core's own prefetcher stops at each page. PoCL's prefetch() does nothing. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define FORESEE(address) __builtin_prefetch((const void *)(size_t)(address))
#else
#define FORESEE(address) prefetch(address, 1)
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
