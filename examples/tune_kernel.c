/* Tunes a kernel of one's own against a reference from the host, explains the winner, and runs it.
 */
#include <rafter/rafter.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int COUNT = 100000;

static const char spec[] =
    "{\"ConfigurationSpace\": {\"TuningParameters\": ["
    "   {\"Name\": \"GROUP\", \"Values\": [16, 64]}, {\"Name\": \"WORK\", \"Values\": [1, 4]}]},"
    " \"KernelSpecification\": {"
    "   \"KernelName\": \"square\","
    "   \"KernelSource\": \"__kernel void square(__global float *y, __global float *x, uint n) {"
    "       for (uint i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = x[i] * x[i];}\","
    "   \"Sizes\": {\"N\": 1},"
    "   \"GlobalSize\": {\"X\": \"N / WORK\"}, \"LocalSize\": {\"X\": \"GROUP\"},"
    "   \"Arguments\": ["
    "     {\"Name\": \"y\", \"Type\": \"float\", \"Size\": \"N\", \"AccessType\": \"WriteOnly\"},"
    "     {\"Name\": \"x\", \"Type\": \"float\", \"Size\": \"N\", \"AccessType\": \"ReadOnly\","
    "      \"FillType\": \"Random\"},"
    "     {\"Name\": \"n\", \"Type\": \"uint32\", \"FillValue\": \"N\"}],"
    "   \"Cost\": {\"Bytes\": \"8 * N\", \"Operations\": \"N\"}}}";

static void check(rafter_status status) {
    if (status) {
        fprintf(stderr, "%s\n", rafter_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    static float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)(i % 100);
        y[i] = x[i] * x[i];
    }
    rafter_device *device;
    rafter_kernel *kernel;
    check(rafter_kernel_parse(spec, &kernel));
    check(rafter_kernel_open_device(kernel, nullptr, &device));
    check(rafter_kernel_set_size(kernel, "N", COUNT));
    check(rafter_kernel_set_input(kernel, "x", x, sizeof x));
    check(rafter_kernel_set_reference(kernel, "y", y, sizeof y));

    rafter_tune_report report;
    rafter_kernel_setup setup;
    rafter_explanation why;
    check(
        rafter_kernel_tune(device, kernel, &(rafter_tune_options){.budget_seconds = 10}, &report));
    check(rafter_kernel_choose(device, kernel, nullptr, &setup));
    check(rafter_kernel_explain(device, kernel, nullptr, &why));
    printf("%s, after %d trials: %.0f%% of the roof; %s\n", setup.flags, report.trials,
           100 * why.share_of_roof, why.next_step);

    rafter_kernel_plan *plan;
    rafter_buffer *buffers[2];
    float last;
    check(rafter_kernel_plan_create(device, kernel, nullptr, &plan));
    check(rafter_buffer_create(device, sizeof y, &buffers[0]));
    check(rafter_buffer_create(device, sizeof x, &buffers[1]));
    check(rafter_buffer_write(buffers[1], 0, x, sizeof x));
    check(rafter_kernel_run(plan, buffers, 2));
    check(rafter_buffer_read(buffers[0], sizeof y - sizeof last, &last, sizeof last));
    printf("%g squared is %g\n", x[COUNT - 1], last);

    rafter_buffer_destroy(buffers[0]);
    rafter_buffer_destroy(buffers[1]);
    rafter_kernel_plan_destroy(plan);
    rafter_kernel_destroy(kernel);
    rafter_device_close(device);
    return 0;
}
