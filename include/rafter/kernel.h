/* Users' own kernels, described by a spec in the T1 format: see docs/kernels.md.
 *
 * A kernel belongs to no device. Once its sizes and data are set, threads may share it. */
#ifndef RAFTER_KERNEL_H
#define RAFTER_KERNEL_H

#include <rafter/constants.h>
#include <rafter/roofline.h>

typedef struct rafter_kernel rafter_kernel;
typedef struct rafter_kernel_plan rafter_kernel_plan;

enum { RAFTER_MAX_KERNEL_ARGUMENTS = 32, RAFTER_MAX_KERNEL_CONSTANTS = 16384 };

RAFTER_API rafter_status rafter_kernel_load(const char *spec_path, rafter_kernel **kernel);

/* From a spec's text, whose files are found from the working folder. */
RAFTER_API rafter_status rafter_kernel_parse(const char *spec, rafter_kernel **kernel);

RAFTER_API void rafter_kernel_destroy(rafter_kernel *kernel);

/* The files that it reads, or NULL past the last. */
RAFTER_API const char *rafter_kernel_file(const rafter_kernel *kernel, size_t index);

/* As rafter_device_open, but it takes a GPU through the back end of the kernel's own language where
 * it can. OpenCL C also runs through CUDA; CUDA C++ runs nowhere else. */
RAFTER_API rafter_status rafter_kernel_open_device(const rafter_kernel *kernel, const char *spec,
                                                   rafter_device **device);

/* Changes one of the spec's "Sizes". */
RAFTER_API rafter_status rafter_kernel_set_size(rafter_kernel *kernel, const char *name, long size);

typedef struct rafter_kernel_vector {
    const char *name; /* lasts as long as the kernel */
    char type[8];     /* of its scalars, such as "uint8" or "float32"; "" if it is custom */
    size_t bytes;     /* at the present sizes */
    bool is_written;
} rafter_kernel_vector;

/* The arguments that take a buffer, in their order. */
RAFTER_API size_t rafter_kernel_vector_count(const rafter_kernel *kernel);
RAFTER_API rafter_status rafter_kernel_describe_vector(const rafter_kernel *kernel, size_t index,
                                                       rafter_kernel_vector *vector);

/* These copy what a vector argument holds before a trial, and what it must hold afterwards, in
 * place of what the spec says. */
RAFTER_API rafter_status rafter_kernel_set_input(rafter_kernel *kernel, const char *argument,
                                                 const void *data, size_t bytes);
RAFTER_API rafter_status rafter_kernel_set_reference(rafter_kernel *kernel, const char *argument,
                                                     const void *data, size_t bytes);

/* What outputs are held to. */
typedef struct rafter_kernel_checks {
    bool against_reference; /* of the spec or the caller */
    bool against_default;   /* some have no reference but the default configuration's result */
    bool at_other_sizes; /* also at 1, at primes and around the tile, where the conditions allow */
} rafter_kernel_checks;

RAFTER_API rafter_kernel_checks rafter_kernel_describe_checks(const rafter_kernel *kernel);

/* Searches for the fastest configuration, and stores it. A budget that the options leave at 0 is
 * taken from the spec. */
RAFTER_API rafter_status rafter_kernel_tune(rafter_device *device, const rafter_kernel *kernel,
                                            const rafter_tune_options *options,
                                            rafter_tune_report *report);

/* All that is needed to run a configuration without Rafter. */
typedef struct rafter_kernel_setup {
    rafter_choice choice;
    char flags[4 * RAFTER_CONFIGURATION_SIZE]; /* for the compiler */
    size_t global_size[3], local_size[3];      /* in work-items, as OpenCL takes them */
    size_t shared_bytes;                       /* of dynamic shared memory, in CUDA C++ */
} rafter_kernel_setup;

/* The tuning of exactly this source, these sizes and this driver, or else the spec's defaults. */
RAFTER_API rafter_status rafter_kernel_choose(rafter_device *device, const rafter_kernel *kernel,
                                              const rafter_plan_options *options,
                                              rafter_kernel_setup *setup);

/* Verifies that configuration on the spec's data, and times one run, in a worker process. */
RAFTER_API rafter_status rafter_kernel_measure(rafter_device *device, const rafter_kernel *kernel,
                                               const rafter_plan_options *options, double *seconds);

/* The same, and places it under the device's roofline. */
RAFTER_API rafter_status rafter_kernel_explain(rafter_device *device, const rafter_kernel *kernel,
                                               const rafter_plan_options *options,
                                               rafter_explanation *explanation);

/* Builds that configuration to run on the caller's buffers. The kernel may be destroyed afterwards.
 * Threads may share a plan. */
RAFTER_API rafter_status rafter_kernel_plan_create(rafter_device *device,
                                                   const rafter_kernel *kernel,
                                                   const rafter_plan_options *options,
                                                   rafter_kernel_plan **plan);
RAFTER_API void rafter_kernel_plan_destroy(rafter_kernel_plan *plan);

/* Queues a run, with a buffer for each vector argument in turn, all made with one device handle. */
RAFTER_API rafter_status rafter_kernel_run(rafter_kernel_plan *plan, rafter_buffer *const *buffers,
                                           size_t count);

/* For a kernel with a "Constant" array: compiles the values that its buffer now holds into the code
 * of later runs, at the level that the options and the cost model give. Call it again after they
 * change; once a level is taken, the options no longer count. The buffers are as for a run, and
 * stay as they are. No run may be under way but on their queue. */
RAFTER_API rafter_status rafter_kernel_specialise(rafter_kernel_plan *plan,
                                                  rafter_buffer *const *buffers, size_t count,
                                                  const rafter_constant_options *options);

/* Returns once a build in the background has ended, and gives the level that later runs have. Other
 * threads' runs wait with it. */
RAFTER_API rafter_status rafter_kernel_wait(rafter_kernel_plan *plan, rafter_level *level);

#endif
