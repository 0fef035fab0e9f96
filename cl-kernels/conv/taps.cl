/* What the filters of a GPU share: their weights, and the end of a work-item's tile. */

/* Weights lie in lines of even length: rows, or with BY_COLUMNS columns. A separable kernel has one
 * row, and then its column. */
#define TAP_PITCH ROUND_UP(BY_COLUMNS ? KERNEL_HEIGHT : KERNEL_WIDTH, 2)
#define TAP_COUNT                          \
    (SEPARABLE ? TAP_PITCH + KERNEL_HEIGHT \
               : TAP_PITCH * (BY_COLUMNS ? KERNEL_WIDTH : KERNEL_HEIGHT))

/* Weights in constant memory need no registers. CUDA puts only arguments there, and copies one that
 * is indexed unless it is told not to. */
#ifdef __CUDACC__
typedef struct alignas(16) Taps {
    float weights[TAP_COUNT];
} Taps;
#define WEIGHTS_OF(taps) (taps).weights
#else
typedef __constant float *Taps;
#define WEIGHTS_OF(taps) (taps)
#endif
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 700
#define IN_PLACE __grid_constant__
#else
#define IN_PLACE
#endif

INLINE void store_tile(__global result *y, const rf_extent *extent, int top, int left, float *sums,
                       uint columns, uint run, bool may_overhang) {
    y += top * extent->out_pitch + left;
    UNROLLED (row, ROWS) {
        UNROLLED (i, columns / run)
            if (top + (int)row < extent->height &&
                (!may_overhang || left + (int)(i * run) < extent->width))
                store_results(y + i * run, sums + row * columns + i * run, run);
        y += extent->out_pitch;
    }
}
