#include "tuner/trial/pool.h"

#include "base/clock.h"
#include "tuner/space.h"
#include "tuner/trial/process.h"
#include "tuner/trial/protocol.h"

#include <math.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* With more at once, each learns too little from the others. */
constexpr int USUAL_WORKERS = 8;
constexpr int POLL_MILLISECONDS = 50;
static const double PATIENT_SECONDS = 120, LEAST_TIMEOUT_SECONDS = 10;
static const double DRIVER_BYTES = 600e6; /* a context and a compiler */

typedef struct worker {
    rf_process process;
    rf_phase phase;
    double since;
    rf_trial *trial; /* null once it is finished or given up */
} worker;

struct rf_pool {
    const rf_problem *problem;
    rf_launcher launcher;
    rafter_tune_options options;
    double longest_good_check;
    size_t size;
    worker workers[RF_MAX_WORKERS];
};

static size_t usual_size(const rafter_device_info *device, const rf_task *task) {
    cpu_set_t cores;
    const int core_count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : USUAL_WORKERS;
    const double host_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double room =
        fmin(host_bytes, device->shares_host_memory ? host_bytes : (double)device->global_bytes) /
        2;
    return (size_t)fmax(1, fmin(RF_MIN(core_count, USUAL_WORKERS),
                                room / (DRIVER_BYTES + (double)task->worker_bytes)));
}

rafter_status rf_pool_create(const rf_problem *problem, const rf_task *task,
                             const rafter_tune_options *options, rf_pool **pool) {
    if (options->workers < 0 || options->workers > RF_MAX_WORKERS)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "there can be from 1 to %d workers", RF_MAX_WORKERS);
    if (!(options->timeout_seconds >= 0))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the timeout must be 0 or more seconds");
    *pool = calloc(1, sizeof **pool);
    if (!*pool)
        return RF_OUT_OF_MEMORY();
    (*pool)->problem = problem;
    (*pool)->options = *options;
    (*pool)->size =
        options->workers ? (size_t)options->workers : usual_size(&problem->device->info, task);
    const rafter_status status = rf_launcher_open(&(*pool)->launcher, problem->device, task);
    if (status) {
        rf_pool_destroy(*pool);
        *pool = nullptr;
    }
    return status;
}

void rf_pool_destroy(rf_pool *pool) {
    if (!pool)
        return;
    for (size_t i = 0; i < pool->size; i++)
        rf_process_kill(&pool->workers[i].process);
    for (size_t i = 0; i < pool->size; i++)
        rf_process_end(&pool->workers[i].process, nullptr);
    rf_launcher_close(&pool->launcher);
    free(pool);
}

size_t rf_pool_size(const rf_pool *pool) {
    return pool->size;
}

static void enter(worker *w, rf_phase phase) {
    w->phase = phase;
    w->since = rf_seconds();
}

/* A worker that has died is found out when its answer is due. */
static void ask(worker *w, const rf_request *request) {
    send(w->process.socket, request, sizeof *request, MSG_NOSIGNAL);
    enter(w, request->phase);
}

static void ask_to_build(const rf_pool *pool, worker *w) {
    const rf_configuration *configuration = &w->trial->configuration;
    rf_request request = {.phase = RF_BUILDING};
    while (pool->problem->operation->algorithms[request.algorithm] != configuration->algorithm)
        request.algorithm++;
    memcpy(request.values, configuration->values, sizeof request.values);
    ask(w, &request);
}

static void note_time(worker *w) {
    if (w->phase == RF_BUILDING)
        w->trial->build_seconds = rf_seconds() - w->since;
    if (w->phase == RF_CHECKING)
        w->trial->check_seconds = rf_seconds() - w->since;
}

static void dismiss(worker *w) {
    rf_process_end(&w->process, nullptr);
    w->trial = nullptr;
}

/* A kernel that went wrong may have damaged its process or its context, so neither is used again.
 */
static rafter_status reject(worker *w, rafter_status status, rafter_outcome outcome,
                            const char *cause) {
    if (w->phase == RF_OPENING)
        return RF_FAIL(status, "cannot prepare the inputs and the reference: %s", cause);
    note_time(w);
    w->trial->finished = true;
    w->trial->outcome = outcome;
    w->trial->may_pass_later = status == RAFTER_ERROR_MEMORY;
    snprintf(w->trial->cause, sizeof w->trial->cause, "%s", cause);
    if (outcome == RAFTER_TRIAL_BUILD_FAILED || status == RAFTER_ERROR_UNSUPPORTED)
        w->trial = nullptr;
    else
        dismiss(w);
    return RAFTER_OK;
}

static rafter_status hear(rf_pool *pool, worker *w) {
    rf_reply reply;
    if (recv(w->process.socket, &reply, sizeof reply, 0) != sizeof reply) {
        const bool was_killed =
            rf_process_end(&w->process, reply.cause) == SIGKILL; /* for memory */
        return reject(w, was_killed ? RAFTER_ERROR_MEMORY : RAFTER_ERROR_DEVICE,
                      RAFTER_TRIAL_CRASHED, reply.cause);
    }
    /* A fault of the problem itself would show in every trial. */
    if (reply.status && (w->phase == RF_OPENING ||
                         (reply.status == RAFTER_ERROR_FORMAT && pool->longest_good_check == 0)))
        return RF_FAIL(reply.status, "%s", reply.cause);
    if (reply.status)
        return reject(w, reply.status, reply.outcome, reply.cause);

    note_time(w);
    if (w->phase == RF_OPENING) {
        ask_to_build(pool, w);
    } else if (w->phase == RF_BUILDING) {
        enter(w, RF_CHECKING);
    } else if (w->phase == RF_CHECKING) {
        pool->longest_good_check = fmax(pool->longest_good_check, w->trial->check_seconds);
        enter(w, RF_IDLE);
    } else {
        w->trial->usage = reply.usage;
        w->trial->timing = reply.timing;
        w->trial->finished = true;
        w->trial = nullptr;
    }
    return RAFTER_OK;
}

/* Timing is a few runs, of which the check made one. */
static double time_allowed(const rf_pool *pool, const worker *w) {
    const double wanted = pool->options.timeout_seconds;
    if (w->phase == RF_OPENING || w->phase == RF_BUILDING)
        return fmax(wanted, PATIENT_SECONDS);
    const double to_check = wanted > 0 ? wanted
                            : pool->longest_good_check > 0
                                ? fmax(LEAST_TIMEOUT_SECONDS, 3 * pool->longest_good_check)
                                : PATIENT_SECONDS;
    return w->phase == RF_TIMING ? to_check + 10 * w->trial->check_seconds : to_check;
}

static rafter_status watch(rf_pool *pool, worker *w, bool answered, double give_up) {
    if (answered)
        return hear(pool, w);
    const double allowed = time_allowed(pool, w);
    if (rf_seconds() - w->since > allowed) {
        char cause[64];
        snprintf(cause, sizeof cause, "it was still %s after %.0f s",
                 w->phase == RF_BUILDING ? "building" : "running", allowed);
        return reject(w, RAFTER_ERROR_DEVICE, RAFTER_TRIAL_TIMED_OUT, cause);
    }
    if (rf_seconds() > give_up || (pool->options.stop && *pool->options.stop))
        dismiss(w);
    return RAFTER_OK;
}

static rafter_status wait_for_all(rf_pool *pool, double give_up) {
    for (;;) {
        struct pollfd sockets[RF_MAX_WORKERS];
        worker *busy[RF_MAX_WORKERS];
        size_t count = 0;
        for (worker *w = pool->workers; w < pool->workers + pool->size; w++) {
            if (w->trial && w->phase != RF_IDLE) {
                sockets[count] = (struct pollfd){w->process.socket, POLLIN, 0};
                busy[count++] = w;
            }
        }
        if (count == 0)
            return RAFTER_OK;
        poll(sockets, count, POLL_MILLISECONDS);
        for (size_t i = 0; i < count; i++)
            RF_TRY(watch(pool, busy[i], sockets[i].revents != 0, give_up));
    }
}

rafter_status rf_pool_check(rf_pool *pool, rf_trial *trials, size_t count, double give_up) {
    for (size_t i = 0; i < pool->size; i++) {
        worker *w = &pool->workers[i];
        w->trial = i < count ? &trials[i] : nullptr;
        if (w->trial && w->process.pid) {
            ask_to_build(pool, w);
        } else if (w->trial) {
            RF_TRY(rf_process_start(&pool->launcher, &w->process));
            enter(w, RF_OPENING);
        }
    }
    return wait_for_all(pool, give_up);
}

rafter_status rf_pool_time(rf_pool *pool, size_t index, double to_beat) {
    worker *w = &pool->workers[index];
    if (w->trial)
        ask(w, &(rf_request){.phase = RF_TIMING, .to_beat = to_beat});
    return wait_for_all(pool, INFINITY);
}

rafter_status rf_trial_failure(const rf_trial *trial) {
    char settings[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(&trial->configuration, settings);
    return RF_FAIL(RAFTER_ERROR_DEVICE, "%s: %s: %s", settings, rafter_outcome_name(trial->outcome),
                   trial->cause);
}

rafter_status rf_measure(const rf_problem *problem, const rf_task *task,
                         const rf_configuration *configuration, double *seconds,
                         rafter_usage *usage) {
    rf_pool *pool;
    RF_TRY(rf_pool_create(problem, task, &(rafter_tune_options){.workers = 1}, &pool));
    rf_trial trial = {.configuration = *configuration};
    rafter_status status = rf_pool_check(pool, &trial, 1, INFINITY);
    if (!status)
        status = rf_pool_time(pool, 0, INFINITY);
    rf_pool_destroy(pool);
    *seconds = trial.timing.seconds;
    *usage = trial.usage;
    return status || trial.outcome == RAFTER_TRIAL_GOOD ? status : rf_trial_failure(&trial);
}
