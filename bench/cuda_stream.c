#include "bench/cuda_stream.h"

#include "base/clock.h"
#include "bench/check.h"

#include <cuda_runtime_api.h>

#define CHECK_CUDA(call) check_cuda(call, #call)

static void check_cuda(cudaError_t error, const char *call) {
    if (error)
        GIVE_UP("%s: %s", call, cudaGetErrorString(error));
}

cudaStream_t open_stream(int ordinal) {
    cudaStream_t stream;
    CHECK_CUDA(cudaSetDevice(ordinal));
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void close_stream(cudaStream_t stream) {
    CHECK_CUDA(cudaStreamDestroy(stream));
}

void *allocate_on_gpu(size_t bytes) {
    void *address;
    CHECK_CUDA(cudaMalloc(&address, bytes));
    return address;
}

void free_on_gpu(void *address) {
    CHECK_CUDA(cudaFree(address));
}

void fill_on_gpu(cudaStream_t stream, void *address, int byte, size_t bytes) {
    CHECK_CUDA(cudaMemsetAsync(address, byte, bytes, stream));
}

static cudaGraphExec_t capture(cudaStream_t stream, queue_run *run, void *context, int burst) {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    for (int i = 0; i < burst; i++)
        run(context);
    const cudaError_t error = cudaStreamEndCapture(stream, &graph);
    if (error) {
        COMPLAIN("no graph, so timing plain launches: %s", cudaGetErrorString(error));
        cudaGetLastError(); /* forgets it */
        return nullptr;
    }
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    CHECK_CUDA(cudaGraphDestroy(graph));
    return runnable;
}

/* All replays are queued at once, so that the GPU never waits for the host between two events. */
double median_replay_seconds(cudaStream_t stream, queue_run *run, void *context, int burst,
                             int replays) {
    cudaGraphExec_t runnable = capture(stream, run, context, burst);
    cudaEvent_t ends[MOST_REPLAYS + 1] = {};
    for (int i = 0; i <= replays; i++)
        CHECK_CUDA(cudaEventCreate(&ends[i]));
    for (int i = 0; i <= replays; i++) {
        if (runnable)
            CHECK_CUDA(cudaGraphLaunch(runnable, stream));
        for (int j = 0; !runnable && j < burst; j++)
            run(context);
        CHECK_CUDA(cudaEventRecord(ends[i], stream));
    }
    CHECK_CUDA(cudaStreamSynchronize(stream));
    double samples[MOST_REPLAYS];
    for (int i = 0; i < replays; i++) {
        float milliseconds;
        CHECK_CUDA(cudaEventElapsedTime(&milliseconds, ends[i], ends[i + 1]));
        samples[i] = milliseconds * 1e-3 / burst;
    }
    for (int i = 0; i <= replays; i++)
        CHECK_CUDA(cudaEventDestroy(ends[i]));
    if (runnable)
        CHECK_CUDA(cudaGraphExecDestroy(runnable));
    return rf_median(samples, replays);
}
