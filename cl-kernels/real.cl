/* The type of a kernel's numbers, by REAL_WORDS, and sums of them that stay accurate. */

#if REAL_WORDS == 2
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#else
#define REAL float
#endif
typedef REAL real;

/* Kahan's sum, for where plain addition would lose too much: past about 128 terms in f32. */
typedef struct LongSum {
    real sum, excess;
} LongSum;

INLINE LongSum add_to(LongSum total, real term) {
    const real corrected = term - total.excess;
    const real sum = total.sum + corrected;
    /* An infinite sum has no error to carry, and must not turn into a NaN. */
    const LongSum next = {sum, sum - sum == 0 ? (sum - total.sum) - corrected : 0};
    return next;
}
