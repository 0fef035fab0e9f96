/* For users' kernels in OpenCL C and CUDA C++, whose spec marks an array as constant.
 *
 * RAFTER_ADD_TERM(sum, array, index, input) adds array[index] * input to sum, and does nothing
 * where that constant is zero. */

#if defined(RF_HAS_MARKERS)
/* The compiler cannot look into this, and so folds no marker. */
#define RAFTER_ADD_TERM(sum, array, index, input) \
    asm("fma.rn.f32 %0,%1,%2,%0;" RF_TERM_TAG     \
        : "+f"(sum)                               \
        : "f"((float)(input)), "r"(RF_MARKER((unsigned)(index))))
#else

#ifndef RF_CONSTANT_BITS
#define RF_CONSTANT(array, index) (array)[index]
#elif defined(__CUDACC__)
static __device__ const unsigned rf_constant_bits[] = {RF_CONSTANT_BITS};
#define RF_CONSTANT(array, index) __uint_as_float(rf_constant_bits[index])
#else
__constant uint rf_constant_bits[] = {RF_CONSTANT_BITS};
#define RF_CONSTANT(array, index) as_float(rf_constant_bits[index])
#endif

#define RAFTER_ADD_TERM(sum, array, index, input)            \
    do {                                                     \
        const float rf_constant = RF_CONSTANT(array, index); \
        if (rf_constant != 0)                                \
            (sum) = fma((float)(input), rf_constant, (sum)); \
    } while (0)
#endif
