/* Random layers and filters, and plain references for them in f64. */
#ifndef TEST_CONVOLUTIONS_H
#define TEST_CONVOLUTIONS_H

#include "tests/support/fixtures.h"

/* From -1 to 1, but for a share of zeros. They last until the test ends. */
float *random_floats(size_t count, double zeros);

size_t count_of(rafter_tensor_size size);

/* With random weights and bias, and padding of half its kernel. */
rafter_layer square_layer(int filters, int channels, int kernel, int groups);

/* Each runs a plan on `x`, or on random input if that is null, and fails unless every output is
 * within its documented bound. */
rafter_conv_summary expect_convolution(const rafter_convolution *convolution,
                                       rafter_conv_options options, const float *x);
rafter_conv_summary expect_filter(const rafter_filtering *filtering, const char *settings,
                                  const void *x);

/* The same, of a plan that is already made. */
void expect_results(rafter_conv *plan, const rafter_convolution *convolution, const float *x,
                    bool in_tf32);

/* The result of a run, which lasts until the test ends. */
float *convolve(rafter_conv *plan, const rafter_convolution *convolution, const float *x);

#endif
