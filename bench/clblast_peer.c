/* Times CLBlast's SGEMM with given kernel parameters, by the clock that times Rafter's trials.
 *
 * It reads lines of "NAME=VALUE ..." (an empty one leaves the parameters as they are), and answers
 * each with two times in ms: for row-major matrices, and in the layout that suits CLBlast best.
 * Both are inf where the parameters fail or the product is wrong. */
#include "base/clock.h"
#include "bench/picture.h"
#include "platforms/opencl/opencl.h"
#include "platforms/stopwatch.h"

#include <clblast_c.h>
#include <math.h>
#include <stdlib.h>

constexpr int MAX_PARAMETERS = 32;
constexpr int SAMPLES = 7;
constexpr int BURST = 3;

typedef struct product {
    rafter_device *device;
    rf_queue *queue;
    size_t side;
    rf_memory *a, *b, *c;
    CLBlastLayout layout;
    CLBlastTranspose turn_a, turn_b;
} product;

static rafter_status multiply(void *context) {
    const product *p = context;
    cl_command_queue queue = (cl_command_queue)p->queue;
    const size_t n = p->side;
    return rf_opencl_check(CLBlastSgemm(p->layout, p->turn_a, p->turn_b, n, n, n, 1, (cl_mem)p->a,
                                        0, n, (cl_mem)p->b, 0, n, 0, (cl_mem)p->c, 0, n, &queue,
                                        nullptr),
                           "CLBlastSgemm");
}

/* The inputs are symmetric, so that every layout gives the same product. */
static float input_at(size_t row, size_t column) {
    return (float)((row * column + row + column) * 2654435761U % 1000003) / 1000003;
}

static bool is_right(const product *p) {
    for (size_t row = 5; row < p->side; row += p->side / 3 + 1) {
        const size_t column = p->side - 1 - row;
        double expected = 0;
        for (size_t i = 0; i < p->side; i++)
            expected += (double)input_at(row, i) * input_at(i, column);
        float found;
        if (p->device->backend->read(p->queue, p->c, (row * p->side + column) * sizeof found,
                                     &found, sizeof found) ||
            p->device->backend->finish(p->queue) || !(fabs(found - expected) < 1e-4 * expected))
            return false;
    }
    return true;
}

static double time_ms(product *p) {
    if (p->device->backend->fill(p->queue, p->c, 0, p->side * p->side) || multiply(p) ||
        !is_right(p))
        return INFINITY;
    double samples[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        check(rf_time_work(p->device, p->queue, multiply, p, BURST, &samples[i]));
    return rf_median(samples, SAMPLES) / BURST * 1e3;
}

static bool override(const product *p, char *line) {
    const char *names[MAX_PARAMETERS];
    size_t values[MAX_PARAMETERS];
    size_t count = 0;
    for (char *rest, *word = strtok_r(line, " \n", &rest); word && count < MAX_PARAMETERS;
         word = strtok_r(nullptr, " \n", &rest)) {
        names[count] = strsep(&word, "=");
        values[count++] = word ? strtoul(word, nullptr, 10) : 0;
    }
    cl_device_id device = ((rf_opencl_context *)p->device->context)->device;
    return count == 0 || CLBlastOverrideParameters(device, "Xgemm", CLBlastPrecisionSingle, count,
                                                   names, values) == CLBlastSuccess;
}

static void answer(product *p) {
    double times[2] = {INFINITY, INFINITY};
    for (int layout = 0; layout < 8 && (layout == 0 || isfinite(times[0])); layout++) {
        p->layout = layout & 4 ? CLBlastLayoutColMajor : CLBlastLayoutRowMajor;
        p->turn_a = layout & 2 ? CLBlastTransposeYes : CLBlastTransposeNo;
        p->turn_b = layout & 1 ? CLBlastTransposeYes : CLBlastTransposeNo;
        times[1] = fmin(times[1], time_ms(p));
        times[0] = layout == 0 ? times[1] : times[0];
    }
    printf("%.5g %.5g\n", times[0], times[1]);
}

static void open_product(product *p) {
    const size_t bytes = p->side * p->side * sizeof(float);
    float *input = malloc(bytes);
    if (!input)
        exit(EXIT_FAILURE);
    for (size_t i = 0; i < p->side * p->side; i++)
        input[i] = input_at(i / p->side, i % p->side);
    check(rafter_device_open(nullptr, &p->device));
    const rf_backend *backend = p->device->backend;
    check(backend->queue_create(p->device->context, true, &p->queue));
    rf_memory **matrices[] = {&p->a, &p->b, &p->c};
    for (size_t i = 0; i < RF_COUNT(matrices); i++) {
        check(rf_memory_create(p->device, bytes, matrices[i]));
        check(backend->write(p->queue, *matrices[i], 0, input, bytes));
    }
    check(backend->finish(p->queue));
    free(input);
}

int main(int argc, char **argv) {
    product p = {.layout = CLBlastLayoutRowMajor,
                 .turn_a = CLBlastTransposeNo,
                 .turn_b = CLBlastTransposeNo};
    if (argc < 2 || (p.side = strtoul(argv[1], nullptr, 10)) < 8) {
        fputs("usage: clblast_peer SIDE [--build-only] < PARAMETERS\n", stderr);
        return 2;
    }
    open_product(&p);
    for (char line[1024]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        if (!override(&p, line))
            puts("inf inf");
        else if (argc > 2)
            (void)multiply(&p);
        else
            answer(&p);
    }
    return 0;
}
