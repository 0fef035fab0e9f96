/* rafter spmv, alone and after tune and explain */
#include "host/cli/arrays.h"
#include "host/cli/explain.h"
#include "host/cli/progress.h"
#include "host/cli/spmv_job.h"
#include "host/cli/tune.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct product {
    rafter_spmv *plan;
    transfer data;
} product;

static rafter_status upload_ones(const spmv_job *job, transfer *data, size_t x_bytes,
                                 size_t y_bytes) {
    void *ones = malloc(x_bytes + 1);
    if (!ones)
        return RF_OUT_OF_MEMORY();
    if (job->type == RAFTER_F32)
        for (size_t i = 0; i < x_bytes / sizeof(float); i++)
            ((float *)ones)[i] = 1;
    else
        for (size_t i = 0; i < x_bytes / sizeof(double); i++)
            ((double *)ones)[i] = 1;
    const rafter_status status = upload(data, job->device, ones, x_bytes, y_bytes);
    free(ones);
    return status;
}

static rafter_status multiply(const spmv_job *job, product *p) {
    const size_t x_bytes = operand_bytes(job, &job->x_shape);
    const size_t y_bytes = operand_bytes(job, &job->y_shape);
    show_progress(-1, "planning and multiplying");
    RF_TRY(from_library(rafter_spmv_plan(job->device, job->matrix, &job->options, &p->plan)));
    RF_TRY(job->x ? upload(&p->data, job->device, job->x->values, x_bytes, y_bytes)
                  : upload_ones(job, &p->data, x_bytes, y_bytes));
    RF_TRY(from_library(rafter_spmv_run(p->plan, 1, p->data.x, 0, p->data.y)));
    RF_TRY(download(&p->data));
    return from_library(rafter_dense_save(&(rafter_dense){job->y_shape, job->type, p->data.result},
                                          job->plan.output_path));
}

static void print_product(const spmv_job *job, const rafter_spmv_layout *layout, bool as_json) {
    const rafter_device_info *device = rafter_device_describe(job->device);
    const rafter_matrix *a = job->matrix;
    const rafter_shape *y = &job->y_shape;
    clear_progress();
    if (as_json) {
        print_json(stdout,
                   json_pack("{s:o, s:s, s:I, s:I, s:I, s:o, s:o, s:s, s:o}", "device",
                             json_text(device->name), "backend", device->backend, "rows",
                             (json_int_t)a->rows, "columns", (json_int_t)a->columns, "entries",
                             (json_int_t)a->entries, "output", json_text(job->plan.output_path),
                             "shape", shape_as_json(y), "dtype", arithmetic_names[job->type],
                             "layout", spmv_layout_as_json(layout)));
        return;
    }
    printf("device   %s (%s)\n", device->name, device->backend);
    printf("matrix   %" PRId64 " x %" PRId64 ", %" PRId64 " entries\n", a->rows, a->columns,
           a->entries);
    printf("chosen   %s\nwritten  %s, %s values in %s\n", layout->choice.configuration,
           job->plan.output_path, describe_shape(y).text, arithmetic_names[job->type]);
}

static rafter_status run(spmv_job *job, const common_arguments *common) {
    if (!job->plan.output_path)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "name a file for the product, as in -o y.npy");
    job->options.expected_runs = RF_MAX(job->options.expected_runs, 1);
    RF_TRY(open_spmv_job(job, common, job->plan.output_path));
    product p = {};
    const rafter_status status = multiply(job, &p);
    if (!status)
        print_product(job, rafter_spmv_describe(p.plan), common->json);
    release_transfer(&p.data);
    rafter_spmv_destroy(p.plan);
    return status;
}

int run_spmv(int argc, char **argv) {
    common_arguments common = {};
    spmv_job job = parse_spmv_job(
        argc, argv,
        "Multiply a sparse matrix, from a Matrix Market or .npy file, by a vector or a dense "
        "matrix.\v"
        "Example: rafter spmv A.mtx.gz --x x.npy -o y.npy",
        &common_argp, &common);
    return close_spmv_job(&job, run(&job, &common));
}

static rafter_status tune(spmv_job *job, tune_arguments *tuning) {
    rafter_tune_report report;
    RF_TRY(open_spmv_job(job, &tuning->common, tuning->options.results_file));
    const rafter_tune_options search = start_tuning(tuning, job->plan.settings);
    RF_TRY(
        from_library(rafter_spmv_tune(job->device, job->matrix, &job->options, &search, &report)));
    print_tuning(tuning, job->device, &report, nullptr);
    return RAFTER_OK;
}

int tune_spmv(int argc, char **argv, tune_arguments *tuning) {
    spmv_job job = parse_spmv_job(
        argc, argv,
        "Find the fastest format and settings for matrices like this one. No product is written.\v"
        "Example: rafter tune --budget 30 spmv A.mtx --dtype f32",
        &tune_argp, tuning);
    return close_spmv_job(&job, tune(&job, tuning));
}

static void print_layout(const rafter_spmv_explanation *e) {
    const rafter_spmv_layout *layout = &e->layout;
    printf("layout   %s of the matrix read in %d launch%s; %.1f%% of the slots are padding\n",
           in_units(layout->bytes, "B").text, layout->launches, layout->launches == 1 ? "" : "es",
           100 * layout->padding);
    printf("balance  the busiest work-item has %.2f times the mean work; with a row each, %.2f\n",
           layout->imbalance_after, layout->imbalance_before);
    printf("memory   %s held, and %s while planning\n", in_units(layout->held_bytes, "B").text,
           in_units(layout->peak_bytes, "B").text);
    printf("planning %s, as long as %.0f products\n", in_units(e->planning_seconds, "s").text,
           e->planning_seconds / e->run.seconds);
}

static void print_formats(const rafter_spmv_explanation *e) {
    const rafter_spmv_format *end = e->formats + e->format_count;
    int width = (int)strlen("format");
    for (const rafter_spmv_format *f = e->formats; f < end; f++)
        width = RF_MAX(width, (int)strlen(f->name));
    printf("\n%-*s %9s %10s  %s\n", width, "format", "bytes", "predicted", "--config");
    for (const rafter_spmv_format *f = e->formats; f < end; f++) {
        if (f->obstacle) {
            printf("%-*s %9s %10s  not possible: %s\n", width, f->name, "-", "-", f->obstacle);
            continue;
        }
        const amount time = in_units(f->predicted_seconds, "s");
        const int extra_byte = strstr(time.text, "µ") != nullptr;
        printf("%-*s %9s %*s  \"%s\"\n", width, f->name, in_units(f->bytes, "B").text,
               10 + extra_byte, time.text, f->configuration);
    }
    printf("\nadvice   %s\n", e->advice);
}

static rafter_status explain(spmv_job *job, const explain_arguments *explaining) {
    rafter_spmv_explanation e;
    RF_TRY(open_spmv_job(job, &explaining->common, explaining->svg_file));
    RF_TRY(start_explaining(explaining, job->device));
    RF_TRY(from_library(rafter_spmv_explain(job->device, job->matrix, &job->options, &e)));
    const rafter_status status =
        print_explanation(explaining, job->device, &e.run,
                          spmv_explanation_as_json(rafter_device_describe(job->device), &e));
    if (!explaining->common.json) {
        print_layout(&e);
        print_formats(&e);
    }
    return status;
}

int explain_spmv(int argc, char **argv, explain_arguments *explaining) {
    spmv_job job = parse_spmv_job(
        argc, argv,
        "Show what limits a sparse product, and rank the formats. No product is written.\v"
        "Example: rafter explain spmv A.mtx --vectors 64",
        &explain_argp, explaining);
    return close_spmv_job(&job, explain(&job, explaining));
}
