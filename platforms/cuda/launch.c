/* Launches, alone and as graphs. */
#include "platforms/cuda/cuda.h"

constexpr int LOCAL_ALIGNMENT = 128;
constexpr int MAX_GROUPS_BEYOND_X = 65535;
constexpr int MAX_GROUP_SIZE_Z = 64;

static rafter_status check_shape(const size_t groups[3], const size_t size[3]) {
    if (groups[0] > INT_MAX || RF_MAX(groups[1], groups[2]) > MAX_GROUPS_BEYOND_X)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%zu x %zu x %zu groups are past CUDA's limit of %d x %d x %d", groups[0],
                       groups[1], groups[2], INT_MAX, MAX_GROUPS_BEYOND_X, MAX_GROUPS_BEYOND_X);
    if (size[2] > MAX_GROUP_SIZE_Z)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "a group's Z is past CUDA's limit of %d",
                       MAX_GROUP_SIZE_Z);
    return RAFTER_OK;
}

/* A local array is passed as its offset in the dynamic shared memory: see sized_at_launch. */
rafter_status rf_cuda_launch(rf_queue *queue, const rf_launch *launch) {
    const rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    RF_TRY(check_shape(launch->groups, launch->group_size));
    void *arguments[RF_MAX_ARGUMENTS];
    size_t offsets[RF_MAX_ARGUMENTS];
    size_t local_bytes = launch->shared_bytes;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const void *large = launch->arguments[i].large_value;
        arguments[i] = (void *)(large ? large : launch->arguments[i].value);
        if (launch->arguments[i].is_local) {
            offsets[i] = rf_round_up(local_bytes, LOCAL_ALIGNMENT);
            arguments[i] = &offsets[i];
            local_bytes = offsets[i] + launch->arguments[i].bytes;
        }
    }
    static const rf_cuda_launch_attribute overlap = {
        CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, .flag = 1};
    rf_cuda_launch_config config = {.shared_bytes = (unsigned)RF_MIN(local_bytes, UINT_MAX),
                                    .stream = cuda->stream,
                                    .attributes = &overlap,
                                    .attribute_count = launch->overlaps};
    for (int axis = 0; axis < 3; axis++) {
        config.groups[axis] = (unsigned)RF_MAX(launch->groups[axis], 1);
        config.group_size[axis] = (unsigned)RF_MAX(launch->group_size[axis], 1);
    }
    return RF_CU_ON(cuda->device, cuLaunchKernelEx, &config, launch->kernel, arguments, nullptr);
}

bool rf_cuda_is_capturing(rf_queue *queue) {
    const rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    int state = 0;
    if (cuda->is_borrowed)
        (void)RF_CU_ON(cuda->device, cuStreamIsCapturing, cuda->stream, &state);
    return state != 0;
}

/* Relaxed, so that it holds up no other thread's calls. */
static rafter_status capture(rf_queue *queue, const rf_launch *launches, size_t count,
                             void **graph) {
    void *stream = ((rf_cuda_queue *)queue)->stream;
    RF_TRY(RF_CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    rafter_status status = RAFTER_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = rf_cuda_launch(queue, &launches[i]);
    const int ended = rf_cuda.cuStreamEndCapture(stream, graph);
    return status ? status : rf_cuda_check(ended, "cuStreamEndCapture");
}

rafter_status rf_cuda_graph_create(rf_context *context, const rf_launch *launches, size_t count,
                                   rf_graph **graph) {
    rf_queue *queue;
    RF_TRY(rf_cuda_backend.queue_create(context, false, &queue));
    void *captured = nullptr;
    void *executable = nullptr;
    rf_cuda_enter(context);
    rafter_status status = capture(queue, launches, count, &captured);
    if (!status)
        status = RF_CU(cuGraphInstantiateWithFlags, &executable, captured, 0);
    if (captured)
        rf_cuda.cuGraphDestroy(captured);
    rf_cuda_backend.queue_destroy(queue);
    *graph = executable;
    return rf_cuda_leave(status);
}

rafter_status rf_cuda_graph_launch(rf_queue *queue, rf_graph *graph) {
    const rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    return RF_CU_ON(cuda->device, cuGraphLaunch, graph, cuda->stream);
}

void rf_cuda_graph_destroy(rf_context *context, rf_graph *graph) {
    rf_cuda_release(context, rf_cuda.cuGraphExecDestroy, graph);
}
