/* The vector operations of iterative solvers, with scalars on the device: see docs/solvers.md.
 *
 * Each call only queues work, and gives the same bits on every run. Its buffers are made with one
 * device handle, and those of vectors hold exactly the plan's length.
 * A plan serves one thread, and one queue, at a time. */
#ifndef RAFTER_VECTOR_H
#define RAFTER_VECTOR_H

#include <rafter/matrix.h>

typedef struct rafter_vectors rafter_vectors;

/* The number at `index` in a buffer of the plan's type. */
typedef struct rafter_scalar {
    rafter_buffer *buffer;
    size_t index;
} rafter_scalar;

/* constant × times ÷ over, without those that have no buffer.
 * It is 0 where `constant` or `over` is, so a solver may run on after it has converged exactly. */
typedef struct rafter_coefficient {
    double constant;
    rafter_scalar times, over;
} rafter_coefficient;

/* For RAFTER_F32 or RAFTER_F64, and a length from 0 to RAFTER_MAX_MATRIX_SIZE. */
RAFTER_API rafter_status rafter_vectors_plan(rafter_device *device, rafter_arithmetic type,
                                             int64_t length, const rafter_plan_options *options,
                                             rafter_vectors **plan);
RAFTER_API void rafter_vectors_destroy(rafter_vectors *plan);

RAFTER_API const rafter_choice *rafter_vectors_choice(const rafter_vectors *plan);

RAFTER_API rafter_status rafter_vectors_dot(rafter_vectors *plan, const rafter_buffer *x,
                                            const rafter_buffer *y, rafter_scalar result);

/* The Euclidean norm. It is right also where the squares would overflow or underflow. */
RAFTER_API rafter_status rafter_vectors_norm(rafter_vectors *plan, const rafter_buffer *x,
                                             rafter_scalar result);

/* y = alpha·x + beta·y. A vector whose coefficient is 0 is not read. x may be y, but may not
 * overlap it otherwise, nor may the buffer of a scalar. */
RAFTER_API rafter_status rafter_vectors_axpby(rafter_vectors *plan, rafter_coefficient alpha,
                                              const rafter_buffer *x, rafter_coefficient beta,
                                              rafter_buffer *y);

/* The same, and in the same pass the new y·y, which may replace a scalar of the coefficients. */
RAFTER_API rafter_status rafter_vectors_axpby_dot(rafter_vectors *plan, rafter_coefficient alpha,
                                                  const rafter_buffer *x, rafter_coefficient beta,
                                                  rafter_buffer *y, rafter_scalar result);

#endif
