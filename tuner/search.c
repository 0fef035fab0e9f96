/* A local search. From what planning would choose, it tries the other values of one parameter at a
 * time; when none helps, it changes several at random. Building costs more than timing, so each
 * batch is built in parallel, and configurations with the same source share a module. */
#include "tuner/search.h"

#include "base/clock.h"
#include "platforms/program.h"
#include "tuner/planner.h"
#include "tuner/space.h"
#include "tuner/store.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { JUMPS_PER_ROUND = 12, MAX_DRAWS = 1000, IDLE_ROUNDS = 3, TYPICAL_BUILD_SECONDS = 5 };
static const double LEAST_GAIN = 0.01; /* less is noise */

typedef struct program {
    rf_source source;
    rf_build *build; /* while it is being built */
    rf_module *module;
    struct program *next;
} program;

typedef struct proposal {
    rf_configuration configuration;
    program *program;
} proposal;

typedef struct search {
    const rf_problem *problem;
    const rf_workload *workload;
    rafter_tune_options options;
    rafter_tune_report *report;
    RF_ARRAY(proposal) proposals; /* the first report->trials of them are done */
    program *programs;
    rf_configuration planned; /* before this search, and with nothing fixed */
    rf_configuration best;
    double best_seconds;
    double start;
    double seconds_per_trial; /* at worst so far; cached builds say nothing of the next */
    bool stopped;
    char rejection[RF_MESSAGE_SIZE]; /* of the latest failed trial */
} search;

/* Queues a configuration, unless it is invalid, alters a fixed setting or was queued before. */
static rafter_status propose(search *s, const rf_configuration *configuration) {
    rf_configuration fixed = *configuration;
    if (rf_apply_settings(s->problem, s->options.fixed, &fixed) ||
        !rf_same_configuration(&fixed, configuration))
        return RAFTER_OK;
    for (size_t i = 0; i < s->proposals.count; i++)
        if (rf_same_configuration(&s->proposals.items[i].configuration, configuration))
            return RAFTER_OK;
    return RF_APPEND(s->proposals, (proposal){*configuration, NULL});
}

static rafter_status start_build(search *s, proposal *next) {
    rf_source source;
    RF_TRY(s->problem->operation->write_source(s->problem, &next->configuration, &source));
    for (next->program = s->programs; next->program; next->program = next->program->next) {
        const rf_source *known = &next->program->source;
        if (known->max_registers == source.max_registers && !strcmp(known->text, source.text)) {
            free(source.text);
            return RAFTER_OK;
        }
    }
    next->program = malloc(sizeof *next->program);
    if (!next->program) {
        free(source.text);
        return RF_OUT_OF_MEMORY();
    }
    *next->program = (program){.source = source, .next = s->programs};
    s->programs = next->program;
    return rf_build_start(s->problem->device, &s->programs->source, &s->programs->build);
}

static void note_rejection(search *s) {
    snprintf(s->rejection, sizeof s->rejection, "%s", rf_error());
}

static void finish_builds(search *s) {
    for (program *p = s->programs; p; p = p->next) {
        if (p->build && rf_build_finish(p->build, &p->module))
            note_rejection(s);
        p->build = NULL;
    }
}

static void run_trial(search *s, const proposal *next) {
    rafter_tune_report *report = s->report;
    const double to_beat = s->best_seconds * (1 - LEAST_GAIN);
    double seconds;
    if (!next->program->module) {
        report->rejected++;
    } else if (rf_trial(s->problem, s->workload, &next->configuration, next->program->module,
                        to_beat, &seconds)) {
        note_rejection(s);
        report->rejected++;
    } else if (seconds < to_beat) {
        s->best = next->configuration;
        s->best_seconds = report->seconds_after = seconds;
        rf_format_configuration(&s->best, report->configuration);
        if (rf_same_configuration(&s->best, &s->planned))
            report->seconds_before = seconds;
    }
    report->trials++;
    report->seconds_spent = rf_seconds() - s->start;
    const bool go_on = !s->options.progress || s->options.progress(report, s->options.context);
    s->stopped = !go_on || report->seconds_spent >= s->options.budget_seconds;
}

/* Builds cannot be called off, and some drivers do them one by one, so a batch takes on only as
 * many as the budget has time for. */
static size_t batch_size(const search *s) {
    const double cores = (double)RF_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    const double seconds_left = s->options.budget_seconds - s->report->seconds_spent;
    return (size_t)fmax(1, fmin(cores, seconds_left / s->seconds_per_trial));
}

/* No build runs during a trial: it would take a CPU device's cores. */
static rafter_status run_proposals(search *s) {
    while (!s->stopped && (size_t)s->report->trials < s->proposals.count) {
        const size_t first = (size_t)s->report->trials;
        const size_t end = RF_MIN(first + batch_size(s), s->proposals.count);
        const double start = rf_seconds();
        for (size_t i = first; i < end; i++)
            RF_TRY(start_build(s, &s->proposals.items[i]));
        finish_builds(s);
        for (size_t i = first; i < end && !s->stopped; i++)
            run_trial(s, &s->proposals.items[i]);
        s->seconds_per_trial =
            fmax(s->seconds_per_trial, (rf_seconds() - start) / (double)(end - first));
    }
    return RAFTER_OK;
}

static rafter_status sweep(search *s) {
    const rf_algorithm *algorithm = s->best.algorithm;
    for (size_t p = 0; p < algorithm->parameter_count; p++) {
        rf_configuration neighbour = s->best;
        for (size_t v = 0; v < algorithm->parameters[p].count; v++) {
            neighbour.values[p] = algorithm->parameters[p].values[v];
            RF_TRY(propose(s, &neighbour));
        }
        RF_TRY(run_proposals(s));
    }
    return RAFTER_OK;
}

static rafter_status jump(search *s, unsigned *seed) {
    const size_t wanted = s->proposals.count + JUMPS_PER_ROUND;
    for (int draw = 0; draw < MAX_DRAWS && s->proposals.count < wanted; draw++) {
        rf_configuration far = s->best;
        for (int changes = 2 + draw % 3; changes > 0; changes--)
            rf_mutate(&far, seed);
        RF_TRY(propose(s, &far));
    }
    return run_proposals(s);
}

/* Starts from the present plan. If fixed settings change that, it is timed here, as it still is the
 * one to beat; otherwise it is the first trial. */
static rafter_status set_out(search *s) {
    rf_planned planned;
    RF_TRY(rf_plan(s->problem, NULL, &planned));
    s->best = s->planned = planned.configuration;
    rafter_status status = rf_apply_settings(s->problem, s->options.fixed, &s->best);
    if (!status)
        status = s->workload->prepare(s->workload->context);
    if (!status && !rf_same_configuration(&s->best, &s->planned) &&
        rf_trial(s->problem, s->workload, &s->planned, planned.module, INFINITY,
                 &s->report->seconds_before))
        s->report->seconds_before = 0;
    rf_planned_release(&planned);
    s->start = rf_seconds();
    return status;
}

static rafter_status explore(search *s) {
    RF_TRY(set_out(s));
    RF_TRY(propose(s, &s->best));
    const rf_operation *operation = s->problem->operation;
    for (size_t i = 0; i < operation->algorithm_count; i++) {
        const rf_configuration estimate = rf_estimate(s->problem, operation->algorithms[i]);
        if (estimate.algorithm->suits(s->problem))
            RF_TRY(propose(s, &estimate));
    }
    RF_TRY(run_proposals(s));

    unsigned seed = 1;
    for (int idle = 0; idle < IDLE_ROUNDS && !s->stopped;) {
        const double before = s->best_seconds;
        RF_TRY(sweep(s));
        if (s->best_seconds == before)
            RF_TRY(jump(s, &seed));
        idle = s->best_seconds < before ? 0 : idle + 1;
    }
    if (isinf(s->best_seconds))
        return RF_FAIL(RAFTER_ERROR_DEVICE, "all %d trials failed; the last: %s", s->report->trials,
                       s->rejection);
    return RAFTER_OK;
}

static rafter_status store(const rf_problem *problem, rafter_tune_report *report) {
    if (report->seconds_before > 0 && report->seconds_after > report->seconds_before)
        return RAFTER_OK;
    const rafter_status status = rf_database_save(&(rf_tuning){
        .device = problem->device->info.name,
        .driver = problem->device->info.driver,
        .operation = problem->operation->name,
        .problem = report->problem,
        .kernel_version = report->kernel_version,
        .configuration = report->configuration,
        .seconds = report->seconds_after,
    });
    report->stored = status == RAFTER_OK;
    if (status)
        rf_set_error("cannot save the tuning \"%s\": %s", report->configuration, rf_error());
    return status;
}

rafter_status rf_search(const rf_problem *problem, const rf_workload *workload,
                        const rafter_tune_options *options, rafter_tune_report *report) {
    search s = {.problem = problem,
                .workload = workload,
                .options = options ? *options : (rafter_tune_options){0},
                .report = report,
                .seconds_per_trial = TYPICAL_BUILD_SECONDS,
                .best_seconds = INFINITY};
    if (!(s.options.budget_seconds >= 0))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the tuning budget must be 0 or more seconds");
    if (s.options.budget_seconds == 0)
        s.options.budget_seconds = RAFTER_DEFAULT_BUDGET_SECONDS;
    if (!s.options.fixed)
        s.options.fixed = "";
    if (!s.options.discard)
        RF_TRY(rf_database_check());
    *report = (rafter_tune_report){.kernel_version = problem->operation->kernel_version};
    rf_format_traits(problem, report->problem);

    const rafter_status status = explore(&s);
    finish_builds(&s);
    for (program *p = s.programs, *next; p; p = next) {
        next = p->next;
        problem->device->backend->module_destroy(p->module);
        free(p->source.text);
        free(p);
    }
    free(s.proposals.items);
    return status || s.options.discard ? status : store(problem, report);
}
