/* The caller's own queues and memory, on the back end that the tests run on. */
#include "platforms/cuda/cuda.h"
#include "platforms/device.h"
#include "platforms/library.h"
#include "platforms/opencl/opencl.h"
#include "tests/support/compare.h"
#include "tests/support/convolutions.h"

#include <dlfcn.h>
#include <pthread.h>
#include <rafter/spmv.h>

constexpr int COUNT = 1000;
constexpr int BYTES = COUNT * sizeof(int);
constexpr int SIDE = 500;
constexpr int PIXELS = SIDE * SIDE;

static rafter_kernel_plan *plan_increment(rafter_device *device) {
    static const char spec[] =
        "{\"ConfigurationSpace\": {\"TuningParameters\": [{\"Name\": \"A\", \"Values\": [1]}]},"
        " \"KernelSpecification\": {\"KernelName\": \"increment\","
        " \"KernelSource\": \"kernel void increment(global int *x) { x[get_global_id(0)]++; }\","
        " \"GlobalSize\": {\"X\": 1000}, \"LocalSize\": {\"X\": 50},"
        " \"Arguments\": [{\"Type\": \"int32\", \"Size\": 1000, \"FillValue\": 0}]}}";
    rafter_kernel *kernel;
    rafter_kernel_plan *plan;
    EXPECT_OK(rafter_kernel_parse(spec, &kernel));
    EXPECT_OK(rafter_kernel_plan_create(device, kernel, nullptr, &plan));
    rafter_kernel_destroy(kernel);
    return plan;
}

/* OpenCL */

static cl_command_queue make_queue(cl_command_queue_properties properties) {
    cl_device_id id = ((rf_opencl_context *)test_device()->context)->device;
    cl_context context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, id, properties, nullptr);
    clReleaseContext(context);
    return queue;
}

static cl_mem make_memory(cl_command_queue queue, size_t bytes) {
    cl_context context;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, nullptr);
    return clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
}

START_TEST(kernel_runs_between_the_callers_commands) {
    cl_command_queue queue = make_queue(0);
    cl_mem memory = make_memory(queue, BYTES);
    rafter_device *device;
    rafter_buffer *buffer;
    EXPECT_OK(rafter_device_from_opencl(queue, &device));
    EXPECT_OK(rafter_buffer_from_opencl(device, memory, &buffer));
    rafter_kernel_plan *plan = plan_increment(device);
    clEnqueueFillBuffer(queue, memory, &(int){41}, sizeof(int), 0, BYTES, 0, nullptr, nullptr);
    EXPECT_OK(rafter_kernel_run(plan, &buffer, 1));
    rafter_kernel_plan_destroy(plan);
    rafter_buffer_destroy(buffer);
    rafter_device_close(device);
    int last = 0;
    clEnqueueReadBuffer(queue, memory, CL_TRUE, BYTES - sizeof last, sizeof last, &last, 0, nullptr,
                        nullptr);
    ck_assert_int_eq(last, 42);
    ck_assert(!clReleaseMemObject(memory) && !clReleaseCommandQueue(queue));
}
END_TEST

START_TEST(detector_reads_the_callers_cl_mem) {
    pair both = open_pair(cut_cascade("frontalface_default", 2), nullptr);
    const rafter_image photo = sample("camera.png@500x500", RAFTER_GREY);
    cl_command_queue queue = make_queue(0);
    cl_mem memory = make_memory(queue, PIXELS);
    rafter_device *device;
    rafter_buffer *buffer;
    EXPECT_OK(rafter_device_from_opencl(queue, &device));
    EXPECT_OK(rafter_buffer_from_opencl(device, memory, &buffer));
    const rafter_image image = {SIDE, SIDE, .buffer = buffer};
    EXPECT_ERROR(rafter_detect_start(both.detection, &image, nullptr), RAFTER_ERROR_ARGUMENT,
                 "its own context");

    rafter_detector *detector;
    rafter_detection *detection;
    rafter_boxes found;
    const rafter_detect_options options = raw_boxes();
    EXPECT_OK(rafter_detector_plan(device, both.cascade, nullptr, &detector));
    EXPECT_OK(rafter_detection_create(detector, &detection));
    clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, PIXELS, photo.pixels, 0, nullptr, nullptr);
    clReleaseMemObject(memory);
    clReleaseCommandQueue(queue);
    EXPECT_OK(rafter_detect(detection, &image, &options, &found));
    expect_same_boxes(found, opencv_boxes(&both, photo, options));
    rafter_detection_destroy(detection);
    rafter_detector_destroy(detector);
    rafter_buffer_destroy(buffer);
    rafter_device_close(device);
    close_pair(&both);
}
END_TEST

/* A CPU's driver may use such memory in place, and malloc aligns it for less than a vector. */
START_TEST(layer_reads_and_writes_the_callers_host_memory) {
    constexpr int CHANNELS = 32;
    constexpr int WIDTH = 5;
    constexpr int VALUES = CHANNELS * WIDTH * WIDTH;
    static struct {
        alignas(64) float gap[4];
        float values[VALUES];
    } arrays[2];
    const rafter_convolution c = {{1, CHANNELS, WIDTH, WIDTH},
                                  RAFTER_NHWC,
                                  .layer = square_layer(CHANNELS, CHANNELS, 3, CHANNELS)};
    const rafter_conv_options options = {.configuration =
                                             "algorithm=depthwise rows=1 columns=1 lanes=8"};
    memcpy(arrays[0].values, random_floats(VALUES, 0), sizeof arrays[0].values);
    const rf_opencl_context *cl = (rf_opencl_context *)test_device()->context;
    rafter_buffer *buffers[2];
    for (int i = 0; i < 2; i++) {
        cl_mem memory = clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, sizeof arrays[i].values,
                                       arrays[i].values, nullptr);
        EXPECT_OK(rafter_buffer_from_opencl(test_device(), memory, &buffers[i]));
        clReleaseMemObject(memory);
    }
    rafter_conv *plan;
    float y[VALUES];
    EXPECT_OK(rafter_conv_plan(test_device(), &c, &options, &plan));
    EXPECT_OK(rafter_conv_run(plan, buffers[0], buffers[1]));
    EXPECT_OK(rafter_buffer_read(buffers[1], 0, y, sizeof y));
    ck_assert_mem_eq(y, convolve(plan, &c, arrays[0].values), sizeof y);
    rafter_conv_destroy(plan);
    rafter_buffer_destroy(buffers[0]);
    rafter_buffer_destroy(buffers[1]);
}
END_TEST

static void *complete_soon(void *event) {
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, nullptr);
    clSetUserEventStatus(event, CL_COMPLETE);
    return nullptr;
}

START_TEST(values_from_the_host_wait_for_a_run_on_another_queue) {
    cl_command_queue queue = make_queue(0);
    cl_context context;
    cl_device_id id;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, nullptr);
    cl_command_queue held = clCreateCommandQueue(context, id, 0, nullptr);
    rafter_device *planner, *runner;
    EXPECT_OK(rafter_device_from_opencl(queue, &planner));
    EXPECT_OK(rafter_device_from_opencl(held, &runner));
    const rafter_matrix two = {1,
                               1,
                               1,
                               .value_type = RAFTER_F32,
                               .row_indices.host = (int32_t[]){0, 1},
                               .column_indices.host = (int32_t[]){0},
                               .values.host = (float[]){2}};
    const rafter_spmv_options options = {.expected_runs = 1, .values_change = true};
    rafter_spmv *plan;
    rafter_buffer *x, *y;
    float number = 5;
    EXPECT_OK(rafter_spmv_plan(planner, &two, &options, &plan));
    EXPECT_OK(rafter_buffer_create(runner, sizeof number, &x));
    EXPECT_OK(rafter_buffer_create(runner, sizeof number, &y));
    EXPECT_OK(rafter_buffer_write(x, 0, &number, sizeof number));
    EXPECT_OK(rafter_spmv_set_values(plan, two.values)); /* builds its kernel */

    cl_event gate = clCreateUserEvent(context, nullptr);
    pthread_t opener;
    clEnqueueBarrierWithWaitList(held, 1, &gate, nullptr);
    ck_assert_int_eq(pthread_create(&opener, nullptr, complete_soon, gate), 0);
    EXPECT_OK(rafter_spmv_run(plan, 1, x, 0, y));
    EXPECT_OK(rafter_spmv_set_values(plan, (rafter_array){.host = (float[]){3}}));
    EXPECT_OK(rafter_buffer_read(y, 0, &number, sizeof number));
    ck_assert_float_eq(number, 10);

    pthread_join(opener, nullptr);
    clReleaseEvent(gate);
    rafter_spmv_destroy(plan);
    rafter_buffer_destroy(x);
    rafter_buffer_destroy(y);
    rafter_device_close(planner);
    rafter_device_close(runner);
    clReleaseCommandQueue(held);
    clReleaseCommandQueue(queue);
}
END_TEST

START_TEST(wrong_opencl_objects_are_refused) {
    cl_command_queue queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem memory = make_memory(queue, BYTES);
    rafter_device *device;
    rafter_buffer *buffer;
    EXPECT_ERROR(rafter_device_from_opencl(queue, &device), RAFTER_ERROR_UNSUPPORTED, "in order");
    EXPECT_ERROR(rafter_buffer_from_opencl(test_device(), memory, &buffer), RAFTER_ERROR_ARGUMENT,
                 "in the context");
    EXPECT_ERROR(rafter_buffer_from_cuda(test_device(), &device, 8, &buffer), RAFTER_ERROR_ARGUMENT,
                 "where cuda is needed");
    EXPECT_ERROR(rafter_device_from_cuda(99, nullptr, &device), RAFTER_ERROR_NO_DEVICE, "cuda:99");
    clReleaseMemObject(memory);
    clReleaseCommandQueue(queue);
}
END_TEST

/* CUDA. The tests play a program that made the primary context current. */

#define CU(function, ...) EXPECT_OK(RF_CU(function, __VA_ARGS__))

constexpr int GLOBAL_CAPTURE_MODE = 0;

typedef struct caller {
    void *stream, *memory;
    rafter_device *device;
    rafter_buffer *buffer;
    void *graph;
} caller;

static caller open_caller(size_t bytes) {
    caller own = {};
    rf_cuda_enter(test_device()->context);
    CU(cuStreamCreate, &own.stream, CU_STREAM_NON_BLOCKING);
    CU(cuMemAlloc, &own.memory, bytes);
    EXPECT_OK(rafter_device_from_cuda(test_device()->info.ordinal, own.stream, &own.device));
    EXPECT_OK(rafter_buffer_from_cuda(own.device, own.memory, bytes, &own.buffer));
    return own;
}

static void end_capture(caller *own) {
    void *captured;
    CU(cuStreamEndCapture, own->stream, &captured);
    CU(cuGraphInstantiateWithFlags, &own->graph, captured, 0);
    CU(cuGraphDestroy, captured);
}

static void close_caller(caller *own) {
    rafter_buffer_destroy(own->buffer);
    rafter_device_close(own->device);
    if (own->graph)
        CU(cuGraphExecDestroy, own->graph);
    CU(cuMemFree, own->memory);
    CU(cuStreamDestroy, own->stream);
    rf_cuda_leave(RAFTER_OK);
}

START_TEST(kernel_run_is_captured) {
    caller own = open_caller(BYTES);
    rafter_kernel_plan *plan = plan_increment(test_device());
    CU(cuMemsetD32Async, own.memory, 40, COUNT, own.stream);
    EXPECT_OK(rafter_kernel_run(plan, &own.buffer, 1));
    CU(cuStreamBeginCapture, own.stream, GLOBAL_CAPTURE_MODE);
    EXPECT_OK(rafter_kernel_run(plan, &own.buffer, 1));
    end_capture(&own);
    for (int i = 0; i < 3; i++)
        CU(cuGraphLaunch, own.graph, own.stream);
    int last = 0;
    EXPECT_OK(rafter_buffer_read(own.buffer, BYTES - sizeof last, &last, sizeof last));
    ck_assert_int_eq(last, 44);
    rafter_kernel_plan_destroy(plan);
    close_caller(&own);
}
END_TEST

/* The first frame is empty, so the crowded one outgrows the graph's memory. */
START_TEST(frame_is_captured) {
    caller own = open_caller(PIXELS);
    pair both = open_pair(cut_cascade("frontalface_default", 2), _i ? "uber=0" : nullptr);
    const rafter_image image = {SIDE, SIDE, .buffer = own.buffer};
    const rafter_detect_options options = raw_boxes();
    rafter_boxes found;
    CU(cuMemsetD32Async, own.memory, 0, PIXELS / 4, own.stream);
    EXPECT_OK(rafter_detect(both.detection, &image, &options, &found));

    CU(cuStreamBeginCapture, own.stream, GLOBAL_CAPTURE_MODE);
    EXPECT_ERROR(rafter_detect(both.detection, &image, &options, &found), RAFTER_ERROR_ARGUMENT,
                 "cannot be captured");
    const rafter_image smaller = {SIDE, SIDE - 1, .buffer = own.buffer};
    EXPECT_ERROR(rafter_detect_start(both.detection, &smaller, &options), RAFTER_ERROR_ARGUMENT,
                 "first detect once");
    EXPECT_OK(rafter_detect_start(both.detection, &image, &options));
    EXPECT_ERROR(rafter_detect_wait(both.detection, &found), RAFTER_ERROR_ARGUMENT, "has ended");
    end_capture(&own);

    static uint8_t pixels[PIXELS];
    const int rows[] = {40, 110, SIDE, 30};
    for (size_t i = 0; i < RF_COUNT(rows); i++) {
        memset(pixels, 0, sizeof pixels);
        memcpy(pixels, sample("astronaut.png@500x500", RAFTER_GREY).pixels, (size_t)rows[i] * SIDE);
        CU(cuMemcpyHtoDAsync, own.memory, pixels, PIXELS, own.stream);
        CU(cuGraphLaunch, own.graph, own.stream);
        EXPECT_OK(rafter_detect_wait(both.detection, &found));
        expect_same_boxes(
            found, opencv_boxes(&both, (rafter_image){SIDE, SIDE, .pixels = pixels}, options));
        ck_assert_uint_gt(found.count, rows[i] == SIDE ? 30000 : 100);
    }
    EXPECT_ERROR(rafter_detect_start(both.detection, &image, &options), RAFTER_ERROR_ARGUMENT,
                 "belongs to a CUDA graph");
    close_pair(&both);
    close_caller(&own);
}
END_TEST

START_TEST(wrong_cuda_memory_is_refused) {
    caller own = open_caller(BYTES);
    rafter_buffer *buffer;
    EXPECT_ERROR(rafter_buffer_from_cuda(own.device, &own, 8, &buffer), RAFTER_ERROR_ARGUMENT,
                 "no address in the memory of cuda:");
    EXPECT_ERROR(rafter_buffer_from_cuda(own.device, (char *)own.memory + 8, 1 << 30, &buffer),
                 RAFTER_ERROR_ARGUMENT, "the allocation has");
    close_caller(&own);
}
END_TEST

START_TEST(thread_is_left_without_a_context) {
    pair both = open_pair(cut_cascade("frontalface_default", 2), nullptr);
    compare_on(&both, sample("camera.png@99x99", RAFTER_GREY), raw_boxes());
    close_pair(&both);
    int (*get_current)(void **);
    ck_assert(rf_import_all(dlopen("libcuda.so.1", RTLD_LAZY),
                            (rf_import[]){{"cuCtxGetCurrent", &get_current}, {}}));
    void *current = &both;
    ck_assert(!get_current(&current) && !current);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "interop");
    if (tests_run_on_cuda()) {
        tcase_add_test(tests, kernel_run_is_captured);
        tcase_add_loop_test(tests, frame_is_captured, 0, 2);
        tcase_add_test(tests, wrong_cuda_memory_is_refused);
        tcase_add_test(tests, thread_is_left_without_a_context);
    } else {
        tcase_add_test(tests, kernel_runs_between_the_callers_commands);
        tcase_add_test(tests, detector_reads_the_callers_cl_mem);
        tcase_add_test(tests, layer_reads_and_writes_the_callers_host_memory);
        tcase_add_test(tests, values_from_the_host_wait_for_a_run_on_another_queue);
        tcase_add_test(tests, wrong_opencl_objects_are_refused);
    }
}
