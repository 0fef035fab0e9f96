#include "base/clock.h"
#include "platforms/program.h"
#include "tuner/trial/guard.h"
#include "tuner/trial/protocol.h"
#include "tuner/trial/workload.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* A sample is a burst of runs, long enough for the clock and for the gaps between launches. */
constexpr int MAX_BURST = 256;
constexpr int LEAST_SAMPLES = 3;
static const double SAMPLE_SECONDS = 1e-3, ENOUGH_SECONDS = 0.15, CLEARLY_SLOWER = 1.3;

typedef struct worker {
    const rf_workload *workload;
    void *context;
    rf_problem problem;
    rf_module *module;
    void *plan;
    rf_reply reply;
} worker;

static bool answer(worker *w, rafter_status status) {
    w->reply.status = status;
    snprintf(w->reply.cause, sizeof w->reply.cause, "%s", status ? rf_error() : "");
    send(RF_SOCKET_FD, &w->reply, sizeof w->reply, MSG_NOSIGNAL);
    return status == RAFTER_OK;
}

static rafter_status open_task(worker *w, const char *device_spec) {
    const off_t bytes = lseek(RF_TASK_FD, 0, SEEK_END);
    const char *task = mmap(nullptr, (size_t)bytes, PROT_READ, MAP_SHARED, RF_TASK_FD, 0);
    if (task == MAP_FAILED)
        return RF_OUT_OF_MEMORY();
    rafter_device *device;
    RF_TRY(rafter_device_open(device_spec, &device));
    rf_guard_buffers(device);
    return w->workload->open(device, task, &w->problem, &w->context);
}

static rafter_status build(worker *w, const rf_configuration *configuration) {
    const rf_operation *operation = w->problem.operation;
    if (w->plan) {
        w->workload->end(w->context);
        operation->destroy(w->plan);
    }
    w->problem.device->backend->module_destroy(w->module);
    w->plan = w->module = nullptr;

    /* What an earlier candidate printed is no part of this one's crash. */
    if (ftruncate(STDERR_FILENO, 0) == 0)
        lseek(STDERR_FILENO, 0, SEEK_SET);
    w->reply.outcome = RAFTER_TRIAL_BUILD_FAILED;
    rf_source source;
    RF_TRY(operation->write_source(&w->problem, configuration, &source));
    const rafter_status status = rf_program_try(w->problem.device, &source, &w->module);
    free(source.text);
    if (!status && w->module)
        w->reply.usage = w->problem.device->backend->module_usage(w->module);
    return status;
}

static rafter_status check(worker *w, const rf_configuration *configuration) {
    w->reply.outcome = RAFTER_TRIAL_RUN_FAILED;
    RF_TRY(w->problem.operation->instantiate(&w->problem, configuration, w->module, &w->plan));
    RF_TRY(w->workload->check(w->context, w->plan, &w->reply.outcome));
    return rf_check_guards(&w->reply.outcome);
}

static rafter_status take_samples(worker *w, size_t burst, double to_beat) {
    rf_timing *timing = &w->reply.timing;
    const double start = rf_seconds();
    double least = INFINITY;
    for (timing->count = 0; timing->count < RF_MAX_SAMPLES;) {
        double seconds;
        RF_TRY(w->workload->time(w->context, burst, &seconds));
        timing->samples[timing->count++] = seconds / (double)burst;
        least = fmin(least, seconds / (double)burst);
        const bool had_time = rf_seconds() - start > ENOUGH_SECONDS;
        const bool has_lost = least > CLEARLY_SLOWER * to_beat;
        if (timing->count >= LEAST_SAMPLES ? had_time || has_lost : had_time && has_lost)
            break;
    }
    timing->seconds = rf_median(timing->samples, timing->count);
    return RAFTER_OK;
}

static rafter_status time_runs(worker *w, double to_beat) {
    w->reply.outcome = RAFTER_TRIAL_RUN_FAILED;
    double once;
    RF_TRY(w->workload->time(w->context, 1, &once));
    if (once > ENOUGH_SECONDS && once > CLEARLY_SLOWER * to_beat) {
        w->reply.timing = (rf_timing){once, {once}, 1};
        return RAFTER_OK;
    }
    const size_t burst = (size_t)fmax(1, fmin(MAX_BURST, ceil(SAMPLE_SECONDS / once)));
    RF_TRY(take_samples(w, burst, to_beat));
    /* Of many near-equal trials one is lucky, so a winner is judged by a fresh measurement. */
    if (w->reply.timing.seconds < to_beat && isfinite(to_beat))
        RF_TRY(take_samples(w, burst, to_beat));
    return rf_check_guards(&w->reply.outcome);
}

int rf_serve(int argc, char **argv, const rf_workload *const *workloads, size_t count) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, argv[0]);
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    static worker w;
    for (size_t i = 0; argc == 3 && i < count; i++)
        if (strcmp(workloads[i]->name, argv[1]) == 0)
            w.workload = workloads[i];
    if (!w.workload || !answer(&w, open_task(&w, argv[2])))
        return EXIT_FAILURE;

    for (rf_request request; recv(RF_SOCKET_FD, &request, sizeof request, 0) == sizeof request;) {
        rf_configuration configuration = {w.problem.operation->algorithms[request.algorithm], {}};
        memcpy(configuration.values, request.values, sizeof request.values);
        if (request.phase == RF_TIMING)
            answer(&w, time_runs(&w, request.to_beat));
        else if (answer(&w, build(&w, &configuration)))
            answer(&w, check(&w, &configuration));
    }
    return EXIT_SUCCESS;
}
