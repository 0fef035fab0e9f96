/* Working on the caller's own CUDA or OpenCL memory and queues, with no copy.
 *
 * A run goes on the queue of the device handle that its buffers were made with. That may be any
 * handle with the context of the plan's: so one plan serves all of a GPU's CUDA streams. */
#ifndef RAFTER_INTEROP_H
#define RAFTER_INTEROP_H

#include <rafter/device.h>

/* What cudaStream_t, CUstream, cl_command_queue and cl_mem point to. */
struct CUstream_st;
struct _cl_command_queue; /* NOLINT(bugprone-reserved-identifier): OpenCL's own name */
struct _cl_mem;           /* NOLINT(bugprone-reserved-identifier) */

/* A handle to that GPU's primary context, whose work goes on `stream`, which must outlast it. NULL
 * is the default stream. Opening and closing one waits for nothing. */
RAFTER_API rafter_status rafter_device_from_cuda(int ordinal, struct CUstream_st *stream,
                                                 rafter_device **device);

/* Device or managed memory of that GPU, which stays the caller's and must outlast its uses. */
RAFTER_API rafter_status rafter_buffer_from_cuda(rafter_device *device, void *address, size_t bytes,
                                                 rafter_buffer **buffer);

/* A handle to the device and context of an in-order queue, which it retains. */
RAFTER_API rafter_status rafter_device_from_opencl(struct _cl_command_queue *queue,
                                                   rafter_device **device);

/* A buffer of that context, which it retains. */
RAFTER_API rafter_status rafter_buffer_from_opencl(rafter_device *device, struct _cl_mem *memory,
                                                   rafter_buffer **buffer);

#endif
