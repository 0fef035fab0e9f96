/* A user's kernel with the values of its constant array in the code. */
#ifndef RF_KERNEL_SPECIALISED_H
#define RF_KERNEL_SPECIALISED_H

#include "host/kernel/spec.h"

typedef struct rf_specialised rf_specialised;

/* An argument that takes a buffer. */
typedef struct rf_vector_use {
    size_t argument, bytes;
    bool is_written, is_constant;
} rf_vector_use;

/* Keeps what it needs of the kernel, which has such an array. It borrows the device, the portable
 * launch's kernel and the vectors. */
rafter_status rf_specialised_create(rafter_device *device, const rafter_kernel *kernel,
                                    const int *values, const rf_launch *portable,
                                    const rf_vector_use *vectors, size_t count,
                                    rf_specialised **specialised);
void rf_specialised_destroy(rf_specialised *specialised); /* takes null */

/* As rafter_kernel_specialise, for buffers that fit. */
rafter_status rf_specialised_set(rf_specialised *specialised, rafter_buffer *const *buffers,
                                 const rafter_constant_options *options);

/* null where the portable one serves. */
rf_kernel *rf_specialised_kernel(const rf_specialised *specialised);
rafter_status rf_specialised_wait(rf_specialised *specialised, rafter_level *level);

#endif
