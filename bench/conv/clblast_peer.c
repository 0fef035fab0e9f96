/* Layers by CLBlast, on Rafter's device: Convgemm, or Im2col and Gemm. */
#include "bench/check.h"
#include "bench/conv/layer_peers.h"
#include "bench/conv/samples.h"
#include "platforms/device.h"
#include "platforms/opencl/opencl.h"

#include <clblast_c.h>
#include <math.h>

/* If a batch would take longer, one image is timed in its place. */
static const double longest_batch_seconds = 0.25;

static const double probing_seconds = 0.5;
constexpr int MOST_PROBES = 4;

typedef struct placed_stage {
    size_t channels, size, filters, kernel, stride, groups, padding;
    size_t terms, pixels, inputs, outputs; /* of one image */
    cl_mem x, weights, y, columns, scratch;
} placed_stage;

typedef struct placed_layer placed_layer;
typedef void run_stage(placed_layer *p, const placed_stage *s);

struct placed_layer {
    cl_context context;
    cl_command_queue queue;
    testbed bed; /* on that queue */
    placed_stage stages[2];
    size_t stage_count, images;
    run_stage *way;
};

#define CHECK_CL(function, ...) check(RF_CL(function, __VA_ARGS__))

/* It knows no groups, so each of those takes a call for each image. */
static void by_convgemm(placed_layer *p, const placed_stage *s) {
    const size_t calls = s->groups > 1 ? p->images * s->groups : 1,
                 filters = s->filters / s->groups;
    for (size_t i = 0; i < calls; i++)
        CHECK_CL(CLBlastSconvgemm, CLBlastKernelModeCrossCorrelation, s->channels / s->groups,
                 s->size, s->size, s->kernel, s->kernel, s->padding, s->padding, s->stride,
                 s->stride, 1, 1, filters, s->groups > 1 ? 1 : p->images, s->x,
                 i * s->inputs / s->groups, s->weights, i % s->groups * filters * s->terms, s->y,
                 i * s->outputs / s->groups, &p->queue, nullptr);
}

static void by_im2col(placed_layer *p, const placed_stage *s) {
    const size_t m = s->filters / s->groups, n = s->pixels, k = s->terms;
    for (size_t image = 0; image < p->images; image++) {
        cl_mem columns = s->columns ? s->columns : s->x;
        const size_t from = s->columns ? 0 : image * s->inputs, to = image * s->outputs;
        if (s->columns)
            CHECK_CL(CLBlastSim2col, CLBlastKernelModeCrossCorrelation, s->channels, s->size,
                     s->size, s->kernel, s->kernel, s->padding, s->padding, s->stride, s->stride, 1,
                     1, s->x, image * s->inputs, columns, 0, &p->queue, nullptr);
        if (s->groups == 1)
            CHECK_CL(CLBlastSgemmWithTempBuffer, CLBlastLayoutRowMajor, CLBlastTransposeNo,
                     CLBlastTransposeNo, m, n, k, 1, s->weights, 0, k, columns, from, n, 0, s->y,
                     to, n, &p->queue, nullptr, s->scratch);
        else
            CHECK_CL(CLBlastSgemmStridedBatched, CLBlastLayoutRowMajor, CLBlastTransposeNo,
                     CLBlastTransposeNo, m, n, k, 1, s->weights, 0, k, m * k, columns, from, n,
                     k * n, 0, s->y, to, n, m * n, s->groups, &p->queue, nullptr);
    }
}

static void run_layer(void *context) {
    placed_layer *p = context;
    for (size_t i = 0; i < p->stage_count; i++)
        p->way(p, &p->stages[i]);
}

static cl_mem make_buffer(const placed_layer *p, float *values, size_t count) {
    cl_int code;
    cl_mem memory = clCreateBuffer(p->context, values ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE,
                                   count * sizeof(float), values, &code);
    check(rf_opencl_check(code, "clCreateBuffer"));
    return memory;
}

static placed_stage place_stage(placed_layer *p, const stage *from, cl_mem x, size_t batch) {
    placed_stage s = {
        (size_t)from->channels, (size_t)from->size,   (size_t)from->filters,
        (size_t)from->kernel,   (size_t)from->stride, (size_t)from->groups,
        (size_t)from->padding,  terms_of(from),       outputs_of(from) / (size_t)from->filters,
        inputs_of(from),        outputs_of(from),     .x = x};
    s.weights = make_buffer(p, from->weights, weights_of(from));
    s.y = make_buffer(p, nullptr, batch * s.outputs);
    if (s.kernel > 1 || s.stride > 1)
        s.columns = make_buffer(p, nullptr, s.groups * s.terms * s.pixels);
    size_t bytes = 0; /* for offsets other than 0, which need the most */
    CHECK_CL(CLBlastSGemmTempBufferSize, CLBlastLayoutRowMajor, CLBlastTransposeNo,
             CLBlastTransposeNo, s.filters, s.pixels, s.terms, 0, s.terms, 1, s.pixels, 1, s.pixels,
             &p->queue, &bytes);
    s.scratch = make_buffer(p, nullptr, bytes / sizeof(float) + 1);
    return s;
}

static void place_layer(placed_layer *p, const testbed *bed, const layer *l) {
    const rf_opencl_context *native = (rf_opencl_context *)bed->device->context;
    cl_int code;
    p->context = native->context;
    p->queue = clCreateCommandQueue(p->context, native->device, 0, &code);
    check(rf_opencl_check(code, "clCreateCommandQueue"));
    check(rafter_device_from_opencl(p->queue, &p->bed.device));
    check(rafter_buffer_create(p->bed.device, 1, &p->bed.marker));
    cl_mem x = make_buffer(p, l->input, (size_t)l->batch * inputs_of(l->stages));
    p->stage_count = (size_t)l->stage_count;
    for (size_t i = 0; i < p->stage_count; x = p->stages[i++].y)
        p->stages[i] = place_stage(p, &l->stages[i], x, (size_t)l->batch);
}

static void release_layer(placed_layer *p) {
    clReleaseMemObject(p->stages->x);
    for (const placed_stage *s = p->stages; s < p->stages + p->stage_count; s++) {
        clReleaseMemObject(s->weights);
        clReleaseMemObject(s->y);
        clReleaseMemObject(s->scratch);
        if (s->columns)
            clReleaseMemObject(s->columns);
    }
    close_testbed(&p->bed);
    clReleaseCommandQueue(p->queue);
}

static void spoil_outputs(const placed_layer *p, size_t batch) {
    const float huge = 1e37F; /* not NaN, which Gemm might multiply by its beta of 0 */
    for (const placed_stage *s = p->stages; s < p->stages + p->stage_count; s++)
        CHECK_CL(clEnqueueFillBuffer, p->queue, s->y, &huge, sizeof huge, 0,
                 batch * s->outputs * sizeof huge, 0, nullptr, nullptr);
}

static bool is_right(const placed_layer *p, const layer *l) {
    const placed_stage *last = &p->stages[p->stage_count - 1];
    const size_t bytes = p->images * last->outputs * sizeof(float);
    float *values = allocate_plain(bytes);
    CHECK_CL(clEnqueueReadBuffer, p->queue, last->y, CL_TRUE, 0, bytes, values, 0, nullptr,
             nullptr);
    const layer_output output = {values, (int)p->images, RAFTER_NCHW, .is_bare = true};
    const bool agrees = is_right_output(l, &output, PEER_TOLERANCE);
    free(values);
    return agrees;
}

/* Of two runs or more, as the first may build programs. */
static double least_seconds(placed_layer *p) {
    double least = probe_seconds(&p->bed, run_layer, p), total = 0;
    for (int i = 0; i < MOST_PROBES && total < probing_seconds; i++) {
        const double seconds = probe_seconds(&p->bed, run_layer, p);
        least = fmin(least, seconds);
        total += seconds;
    }
    return least;
}

static timing time_way(suite *s, placed_layer *p, const layer *l, run_stage *way,
                       const char *name) {
    spoil_outputs(p, (size_t)l->batch);
    p->way = way;
    p->images = 1;
    timing t = {.seconds = l->batch * least_seconds(p)};
    if (t.seconds < longest_batch_seconds) {
        p->images = (size_t)l->batch;
        t.seconds = median_seconds(&p->bed, run_layer, p);
    }
    snprintf(t.note, sizeof t.note, "%s%s", name,
             p->images < (size_t)l->batch ? ", from one image" : "");
    return is_right(p, l) ? t : failure(s, l->name, name, "the result is wrong");
}

timing time_clblast(suite *s, const layer *l) {
    placed_layer p = {};
    place_layer(&p, s->bed, l);
    const timing gemm = time_way(s, &p, l, by_im2col, "Im2col + Gemm");
    const timing convgemm = time_way(s, &p, l, by_convgemm, "Convgemm");
    release_layer(&p);
    return faster(gemm, convgemm);
}
