#include "host/cli/spmv_job.h"

#include "host/cli/arrays.h"
#include "host/cli/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { X = 0x600, VECTORS, DTYPE, TRANSPOSE, RUNS };

static const struct argp_option options[] = {
    {"output", 'o', "Y.npy", 0, "Write the product to this file", 0},
    {"x", X, "X.npy", 0, "A vector or a dense matrix, as .npy or Matrix Market (default: ones)", 0},
    {"vectors", VECTORS, "N", 0, "In place of --x, a matrix of ones with N columns", 0},
    {"dtype", DTYPE, "f64|f32", 0, "The precision (default: f64)", 0},
    {"transpose", TRANSPOSE, nullptr, 0, "Multiply by the matrix's transpose", 0},
    {"algorithm", OPTION_ALGORITHM, "NAME", 0,
     "rows, merge-path, merged or simd; for a matrix X, rows or dense", 0},
    {"config", OPTION_CONFIG, "SETTINGS", 0, CONFIG_HELP, 0},
    {"runs", RUNS, "N", 0,
     "Choose the format that is best over N products (default: 1; many, to tune or explain)", 0},
    {},
};

static rafter_arithmetic parse_type(const struct argp_state *state, const char *text) {
    if (strcmp(text, "f32") == 0 || strcmp(text, "float32") == 0)
        return RAFTER_F32;
    if (strcmp(text, "f64") != 0 && strcmp(text, "float64") != 0)
        argp_error(state, "--dtype is f64 or f32, not \"%s\"", text);
    return RAFTER_F64;
}

static error_t parse(int key, char *value, struct argp_state *state) {
    spmv_job *job = state->input;
    switch (key) {
    case X:
        job->x_path = value;
        return 0;
    case VECTORS:
        job->options.vectors = parse_count(state, "--vectors", value, 1, RAFTER_MAX_SPMV_VECTORS);
        return 0;
    case DTYPE:
        job->type = parse_type(state, value);
        return 0;
    case TRANSPOSE:
        job->options.transpose = true;
        return 0;
    case RUNS:
        job->options.expected_runs = parse_count(state, "--runs", value, 1, 1L << 48);
        return 0;
    case ARGP_KEY_ARG:
        if (job->matrix_path)
            argp_error(state, "name only one matrix; a vector follows --x");
        job->matrix_path = value;
        return 0;
    case ARGP_KEY_END:
        if (!job->matrix_path)
            argp_error(state, "name a matrix, as a Matrix Market or .npy file");
        if (job->x_path && job->options.vectors)
            argp_error(state, "give --x or --vectors, not both");
        return 0;
    default:
        return parse_plan_option(key, value, state, &job->plan);
    }
}

spmv_job parse_spmv_job(int argc, char **argv, const char *help, const struct argp *others,
                        void *other_arguments) {
    const struct argp own = {.options = options, .parser = parse, .args_doc = "A.mtx"};
    spmv_job job = {.plan.others = other_arguments, .type = RAFTER_F64};
    parse_command(argc, argv, help, own, others, &job);
    job.options.configuration = job.plan.settings;
    return job;
}

static int64_t column_count(const rafter_shape *shape) {
    return shape->dimensions == 2 ? shape->sizes[1] : 1;
}

size_t operand_bytes(const spmv_job *job, const rafter_shape *shape) {
    return value_count(shape) * (job->type == RAFTER_F32 ? sizeof(float) : sizeof(double));
}

static rafter_status check_x(const spmv_job *job, const rafter_shape *x, int64_t length) {
    if (x->dimensions != 1 && x->dimensions != 2)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: x has 1 or 2 dimensions, and this array has %d",
                       job->x_path, x->dimensions);
    if (x->sizes[0] != length)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s has %" PRId64 " %s, but %s has %" PRId64 " %s",
                       job->x_path, x->sizes[0], x->dimensions == 1 ? "values" : "rows",
                       job->matrix_path, length, job->options.transpose ? "rows" : "columns");
    if (column_count(x) < 1 || column_count(x) > RAFTER_MAX_SPMV_VECTORS)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s has %" PRId64 " columns, not 1 to %d",
                       job->x_path, column_count(x), RAFTER_MAX_SPMV_VECTORS);
    return RAFTER_OK;
}

/* Sets the shapes of x and y, from those of the files. */
static rafter_status set_shapes(spmv_job *job, int64_t rows, int64_t columns, int64_t entries,
                                const rafter_shape *x) {
    const int64_t length = job->options.transpose ? rows : columns;
    const int64_t vectors = job->options.vectors;
    if (x)
        RF_TRY(check_x(job, x, length));
    job->x_shape = x ? *x : (rafter_shape){vectors ? 2 : 1, {length, vectors}};
    job->y_shape = job->x_shape;
    job->y_shape.sizes[0] = job->options.transpose ? columns : rows;
    const size_t needs[] = {operand_bytes(job, &job->x_shape), operand_bytes(job, &job->y_shape),
                            (size_t)entries * sizeof(int32_t)}; /* of every format */
    return check_room(job->device, job->matrix_path, "product", needs, RF_COUNT(needs));
}

/* Finds sizes that do not fit before the bulk of the files is read. */
static rafter_status check_headers(spmv_job *job) {
    if (!can_be_read_twice(job->matrix_path) || (job->x_path && !can_be_read_twice(job->x_path)))
        return RAFTER_OK;
    rafter_shape a;
    rafter_shape x;
    int64_t entries;
    RF_TRY(from_library(rafter_file_shape(job->matrix_path, &a, &entries)));
    if (job->x_path)
        RF_TRY(from_library(rafter_file_shape(job->x_path, &x, &(int64_t){})));
    if (a.dimensions != 2 || RF_MAX(a.sizes[0], a.sizes[1]) > RAFTER_MAX_MATRIX_SIZE)
        return RAFTER_OK; /* for loading to judge */
    return set_shapes(job, a.sizes[0], a.sizes[1], entries, job->x_path ? &x : nullptr);
}

rafter_status open_spmv_job(spmv_job *job, const common_arguments *common, const char *output) {
    RF_TRY(rf_protect_input(output, job->matrix_path));
    RF_TRY(rf_protect_input(output, job->x_path));
    RF_TRY(open_device(common, &job->device));
    const rafter_device_info *device = rafter_device_describe(job->device);
    if (job->type == RAFTER_F64 && !device->has_f64)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%s has no f64: add --dtype f32, or choose another with --device",
                       device->name);
    RF_TRY(check_headers(job));
    if (output)
        RF_TRY(rf_check_output(output));

    show_progress(-1, "reading");
    if (job->x_path)
        RF_TRY(from_library(rafter_dense_load(job->x_path, job->type, &job->x)));
    RF_TRY(from_library(rafter_matrix_load(job->matrix_path, job->type, &job->matrix)));
    RF_TRY(set_shapes(job, job->matrix->rows, job->matrix->columns, job->matrix->entries,
                      job->x ? &job->x->shape : nullptr));
    job->options.vectors = column_count(&job->x_shape);
    return RAFTER_OK;
}

int close_spmv_job(spmv_job *job, rafter_status status) {
    rafter_dense_destroy(job->x);
    rafter_matrix_destroy(job->matrix);
    rafter_device_close(job->device);
    free(job->plan.settings);
    return exit_status(status);
}
