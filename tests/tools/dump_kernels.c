/* Prints the source that a problem and settings give, for compilers that have no device here. */
#include "host/cascade/scanner.h"
#include "host/conv/algorithms.h"
#include "host/conv/source.h"
#include "host/sparse/job.h"
#include "platforms/unit.h"
#include "tuner/planner.h"

#include <stdio.h>
#include <stdlib.h>

static rafter_status write_chosen(const rf_problem *problem, const char *settings,
                                  rf_source *source) {
    rf_chosen chosen;
    RF_TRY(rf_choose(problem, settings, &chosen));
    return problem->operation->write_source(problem, &chosen.configuration, source);
}

static rafter_status write_detector(rafter_device *device, const char *settings, const char *name,
                                    rf_source *source) {
    rafter_cascade *cascade;
    RF_TRY(rafter_cascade_load(name, &cascade));
    const rf_problem problem = rf_detect_problem(device, cascade);
    const rafter_status status = write_chosen(&problem, settings, source);
    rafter_cascade_destroy(cascade);
    return status;
}

/* The figures of a band matrix in f32 that permits every saving. */
static rafter_status write_product(rafter_device *device, const char *settings, uint32_t vectors,
                                   rf_source *source) {
    constexpr int ROWS = 60000;
    constexpr int LENGTH = 4;
    constexpr int ENTRIES = ROWS * LENGTH;
    const rf_sparse_job job = {.shop = &(rf_workshop){.device = device},
                               .matrix = {ROWS, ROWS, ENTRIES, .type = RAFTER_F32},
                               .census = {.survey = {.longest = LENGTH,
                                                     .bundle_steps = ENTRIES / RF_BUNDLE,
                                                     .rows[2] = ROWS,
                                                     .entries[2] = ENTRIES},
                                          .blocks = 1U << 1 | 1U << 2,
                                          .patterns.count = 2,
                                          .values.count = 1},
                               .vectors = vectors,
                               .repays_conversion = true};
    const rf_problem problem = rf_sparse_problem(&job);
    return write_chosen(&problem, settings, source);
}

/* A 3x3 kernel, for "filter", or on 16 channels for "conv", "depthwise" (in NHWC) or "separable".
 */
static rafter_status write_convolution(rafter_device *device, const char *kind,
                                       const char *settings, rf_source *source) {
    float weights[16 * 16 * 9];
    for (size_t i = 0; i < RF_COUNT(weights); i++)
        weights[i] = i % 7 ? 0 : (float)i;
    const int groups = strcmp(kind, "conv") == 0 ? 1 : 16;
    const rafter_layer pointwise = {.size = {16, 16, 1, 1}, .weights = weights};
    const rafter_convolution convolution = {{8, 16, 30, 30},
                                            strcmp(kind, "depthwise") == 0 ? RAFTER_NHWC
                                                                           : RAFTER_NCHW,
                                            {{16, 16 / groups, 3, 3}, weights, .groups = groups},
                                            strcmp(kind, "separable") == 0 ? &pointwise : nullptr};
    const rafter_filtering filtering = {640,
                                        480,
                                        3,
                                        RAFTER_SAMPLE_U8,
                                        RAFTER_SAMPLE_U8,
                                        .kernel_width = 3,
                                        .kernel_height = 3,
                                        .kernel = weights};
    rf_conv_job job;
    RF_TRY(strcmp(kind, "filter") == 0 ? rf_filter_job_make(&filtering, &job)
                                       : rf_conv_job_make(&convolution, nullptr, &job));
    const rf_problem problem = rf_conv_problem(device, &job);
    rf_chosen chosen;
    RF_TRY(rf_choose(&problem, settings, &chosen));
    const rf_conv_scheme scheme = rf_conv_scheme_of(&chosen.configuration);
    return rf_write_conv_kernels(&problem, &scheme, weights, source);
}

int main(int argc, char **argv) {
    rafter_device gpu = {.info = {.name = "a typical GPU",
                                  .type = RAFTER_DEVICE_GPU,
                                  .compute_units = 64,
                                  .max_group_size = 1024,
                                  .local_bytes = 48 << 10,
                                  .max_buffer_bytes = 1 << 30},
                         .backend = &rf_opencl_backend};
    gpu.unit = rf_typical_unit(&gpu.info);
    rf_source source = {};
    rafter_status status;
    if (argc == 4 && strcmp(argv[1], "detect") == 0) {
        status = write_detector(&gpu, argv[2], argv[3], &source);
    } else if (argc == 3 && strcmp(argv[1], "spmv") == 0) {
        status = write_product(&gpu, argv[2], 1, &source);
    } else if (argc == 3 && strcmp(argv[1], "spmm") == 0) {
        status = write_product(&gpu, argv[2], 256, &source);
    } else if (argc == 4 && strcmp(argv[1], "conv") == 0) {
        status = write_convolution(&gpu, argv[2], argv[3], &source);
    } else if (argc == 2 && strcmp(argv[1], "workshop") == 0) {
        status = rf_workshop_source(&gpu, &source);
    } else {
        fputs("usage: dump_kernels detect SETTINGS CASCADE | spmv SETTINGS | spmm SETTINGS | "
              "conv KIND SETTINGS | workshop\n",
              stderr);
        return 2;
    }
    fputs(status ? rafter_last_error() : source.text, status ? stderr : stdout);
    free(source.text);
    return status != RAFTER_OK;
}
