/* A search goes in rounds: the strategy chooses, the pool tries, and all that is learnt is saved.
 */
#include "tuner/search/search.h"

#include "base/clock.h"
#include "tuner/planner.h"
#include "tuner/search/strategy.h"
#include "tuner/space.h"
#include "tuner/store/database.h"
#include "tuner/store/journal.h"
#include "tuner/store/t4.h"
#include "tuner/trial/pool.h"

#include <math.h>
#include <stdlib.h>

static const double LEAST_GAIN = 0.01; /* less is noise */

/* After so many trials without a result, a search is no longer given the benefit of the doubt. */
constexpr int HOPEFUL_TRIALS = 16;
constexpr int MAX_OPENINGS = 8;
static_assert(RF_MAX_WORKERS <= RF_MAX_BATCH, "a round is one batch");

typedef struct search {
    const rf_problem *problem;
    rafter_tune_options options;
    rafter_tune_report *report;
    rf_roofline roofline;
    rf_strategy strategy;
    rf_journal journal;
    rf_pool *pool;

    rf_chosen planned;                       /* before this search, and with nothing fixed */
    rf_configuration openings[MAX_OPENINGS]; /* tried before the strategy is asked */
    size_t opening_count, openings_taken;
    rf_configuration earlier_best;
    double earlier_seconds;

    double start;
    double budget_seconds;
    bool stopped, unsaved;
    rf_trial round[RF_MAX_WORKERS];
    rf_trial first_rejection;
    int rejections_like_it;
} search;

/* Setting out */

static rafter_status recall(const rf_configuration *configuration, double seconds, void *context) {
    search *s = context;
    s->report->earlier_trials++;
    if (seconds > 0 && seconds < s->earlier_seconds &&
        rf_candidates_admit(&s->strategy.candidates, configuration)) {
        s->earlier_best = *configuration;
        s->earlier_seconds = seconds;
    }
    return rf_strategy_tell(&s->strategy, configuration, seconds);
}

/* With `again`, also if it was tried before or breaks the fixed settings; that is a trial extra. */
static rafter_status open_with(search *s, const rf_configuration *configuration, bool again) {
    for (size_t i = 0; i < s->opening_count; i++)
        if (rf_same_configuration(&s->openings[i], configuration))
            return RAFTER_OK;
    bool is_new;
    RF_TRY(rf_strategy_claim(&s->strategy, configuration, &is_new));
    if (is_new || again)
        s->openings[s->opening_count++] = *configuration;
    if (!is_new && again && s->options.max_trials > 0 && s->options.max_trials < INT_MAX)
        s->options.max_trials++;
    return RAFTER_OK;
}

/* Times of another day do not compare, so the present plan and the best so far are timed again. */
static rafter_status choose_openings(search *s, const rf_configuration *start) {
    const rf_configuration *planned = &s->planned.configuration;
    RF_TRY(open_with(s, planned,
                     s->planned.choice.origin == RAFTER_ORIGIN_DATABASE ||
                         rf_journal_seconds(&s->journal, planned) != 0));
    if (s->earlier_best.algorithm)
        RF_TRY(open_with(s, &s->earlier_best, true));
    if (s->earlier_best.algorithm && s->budget_seconds <= 0)
        return RAFTER_OK;
    RF_TRY(open_with(s, start, false));
    for (int elsewhere = 0; elsewhere <= 1; elsewhere++) {
        rf_configuration nearest;
        if (rf_nearest_tuning(s->problem, elsewhere, &nearest) &&
            rf_apply_settings(s->problem, s->options.fixed, &nearest) == RAFTER_OK)
            RF_TRY(open_with(s, &nearest, false));
    }
    return RAFTER_OK;
}

static rafter_status set_out(search *s, const rf_task *task) {
    const rf_problem *problem = s->problem;
    RF_TRY(rf_choose(problem, nullptr, &s->planned));
    rf_configuration start = s->planned.configuration;
    RF_TRY(rf_apply_settings(problem, s->options.fixed, &start));
    RF_TRY(rf_pool_create(problem, task, &s->options, &s->pool));
    RF_TRY(rf_roofline_obtain(problem->device, false, &s->roofline));
    s->start = rf_seconds();
    s->budget_seconds =
        s->options.budget_seconds - (s->options.cumulative ? s->journal.seconds_spent : 0);
    RF_TRY(rf_strategy_make(&s->strategy, problem, &s->roofline, s->options.fixed, &start,
                            json_object_size(s->journal.trials)));
    rf_journal_reconsider(&s->journal, s->options.timeout_seconds);
    RF_TRY(rf_journal_visit(&s->journal, recall, s));
    return choose_openings(s, &start);
}

/* Judging a trial */

static bool has_result(const search *s) {
    return s->report->seconds_after > 0;
}

static double time_to_beat(const search *s) {
    return has_result(s) ? s->report->seconds_after * (1 - LEAST_GAIN) : INFINITY;
}

static void judge(search *s, rf_trial *trial) {
    const rf_configuration *configuration = &trial->configuration;
    const rf_cost cost = rf_cost_of(s->problem, configuration);
    const double seconds = trial->timing.seconds;
    if (rf_is_impossible(&s->roofline, &cost, seconds)) {
        trial->outcome = RAFTER_TRIAL_IMPOSSIBLE_TIME;
        snprintf(trial->cause, sizeof trial->cause,
                 "%.0f ns are too short to start its %.0f groups", seconds * 1e9, cost.groups);
        return;
    }
    rafter_tune_report *report = s->report;
    if (rf_same_configuration(configuration, &s->planned.configuration))
        report->seconds_before = seconds;
    if (seconds < time_to_beat(s) && rf_candidates_admit(&s->strategy.candidates, configuration)) {
        report->seconds_after = seconds;
        report->share_of_roof =
            cost.is_assumed ? 0 : rf_roofs_over(&s->roofline, &cost).seconds / seconds;
        rf_format_configuration(configuration, report->configuration);
        s->unsaved = true;
    }
}

static void announce(search *s, const rf_trial *trial, double seconds) {
    rafter_tune_report *report = s->report;
    char settings[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(&trial->configuration, settings);
    report->trials++;
    report->outcomes[trial->outcome]++;
    const double by_trials =
        s->options.max_trials ? (double)report->trials / s->options.max_trials : 0;
    report->share_of_budget =
        fmin(1, fmax(by_trials, report->seconds_spent / fmax(s->budget_seconds, 1e-9)));
    if (trial->outcome != RAFTER_TRIAL_GOOD && report->rejected++ == 0)
        s->first_rejection = *trial;
    s->rejections_like_it += trial->outcome == RAFTER_TRIAL_BUILD_FAILED &&
                             strcmp(trial->cause, s->first_rejection.cause) == 0;
    if (s->options.on_trial)
        s->options.on_trial(&(rafter_trial){settings, trial->outcome, trial->cause, seconds},
                            s->options.context);
    s->stopped |= s->options.progress && !s->options.progress(report, s->options.context);
}

static rafter_tuning as_tuning(const search *s, const char *configuration) {
    const rafter_device_info *device = &s->problem->device->info;
    const rafter_tune_report *report = s->report;
    return (rafter_tuning){device->name,         device->driver,         report->operation,
                           report->problem,      report->kernel_version, configuration,
                           report->seconds_after};
}

/* Other data may show that a stored tuning is wrong. */
static rafter_status withdraw_if_wrong(const search *s, const rf_trial *trial) {
    if (s->options.discard || s->planned.choice.origin != RAFTER_ORIGIN_DATABASE ||
        !rf_same_configuration(&trial->configuration, &s->planned.configuration) ||
        (trial->outcome != RAFTER_TRIAL_WRONG && trial->outcome != RAFTER_TRIAL_OUT_OF_BOUNDS))
        return RAFTER_OK;
    const rafter_tuning wrong = as_tuning(s, s->planned.choice.configuration);
    return rf_database_drop(&wrong);
}

static rafter_status conclude(search *s, rf_trial *trial) {
    s->report->seconds_spent = rf_seconds() - s->start;
    if (trial->finished && trial->outcome == RAFTER_TRIAL_GOOD)
        judge(s, trial);
    rf_journal_end(&s->journal, trial, s->report->seconds_spent);
    if (!trial->finished)
        return RAFTER_OK;
    const double seconds = trial->outcome == RAFTER_TRIAL_GOOD ? trial->timing.seconds : 0;
    announce(s, trial, seconds);
    RF_TRY(withdraw_if_wrong(s, trial));
    return rf_strategy_tell(&s->strategy, &trial->configuration, seconds);
}

/* Rounds */

static rafter_status save(search *s) {
    rafter_tune_report *report = s->report;
    if (!s->unsaved || s->options.discard ||
        (report->seconds_before > 0 && report->seconds_after > report->seconds_before))
        return RAFTER_OK;
    const rafter_status status =
        rf_database_save(&(rf_record){.tuning = as_tuning(s, report->configuration)});
    s->unsaved = status != RAFTER_OK;
    report->stored = !s->unsaved;
    return status ? RF_FAIL(status, "cannot save the tuning \"%s\": %s", report->configuration,
                            rf_error())
                  : RAFTER_OK;
}

static bool is_stopped(const search *s) {
    return s->stopped || (s->options.stop && *s->options.stop);
}

/* Without a result, a search goes on past its time for a while; but not while every build fails in
 * the same words. */
static bool is_over(const search *s) {
    const int trials = s->report->trials;
    const bool is_late = rf_seconds() - s->start >= s->budget_seconds;
    if (s->options.max_trials && trials >= s->options.max_trials)
        return true;
    return has_result(s) ? is_late
                         : trials >= HOPEFUL_TRIALS && (is_late || s->rejections_like_it == trials);
}

static rafter_status fill_round(search *s, size_t *count) {
    size_t room = rf_pool_size(s->pool);
    if (s->options.max_trials)
        room = RF_MIN(room, (size_t)(s->options.max_trials - s->report->trials));
    rf_configuration next[RF_MAX_WORKERS];
    size_t given = 0;
    while (given < room && s->openings_taken < s->opening_count)
        next[given++] = s->openings[s->openings_taken++];
    size_t asked = given > 0 && s->budget_seconds <= 0 ? 0 : room - given;
    if (asked > 0)
        RF_TRY(rf_strategy_ask(&s->strategy, next + given, &asked));
    s->report->ruled_out = (int)s->strategy.ruled_out;
    *count = given + asked;
    for (size_t i = 0; i < *count; i++)
        s->round[i] = (rf_trial){.configuration = next[i]};
    return RAFTER_OK;
}

static rafter_status run_round(search *s, size_t count) {
    rf_journal_begin(&s->journal, s->round, count);
    rafter_status status = rf_pool_check(s->pool, s->round, count,
                                         has_result(s) ? s->start + s->budget_seconds : INFINITY);
    for (size_t i = 0; i < count; i++) {
        if (!status && !is_stopped(s))
            status = rf_pool_time(s->pool, i, time_to_beat(s));
        const rafter_status concluded = conclude(s, &s->round[i]);
        status = status ? status : concluded;
    }
    return status ? status : save(s);
}

static rafter_status run_rounds(search *s) {
    size_t count = 1;
    while (count > 0 && !is_stopped(s) && !is_over(s)) {
        RF_TRY(fill_round(s, &count));
        RF_TRY(run_round(s, count));
    }
    rafter_tune_report *report = s->report;
    report->ending = is_stopped(s)       ? RAFTER_ENDED_BY_CALLER
                     : count > 0         ? RAFTER_ENDED_BY_BUDGET
                     : report->ruled_out ? RAFTER_ENDED_AT_ROOF
                                         : RAFTER_ENDED_COMPLETE;
    report->cost_is_overstated = s->strategy.floors_are_wrong;
    if (report->cost_is_overstated)
        report->share_of_roof = 0;
    if (has_result(s))
        return RAFTER_OK;
    if (is_stopped(s))
        return RF_FAIL(RAFTER_ERROR_DEVICE, "the search was stopped before it had a result");
    if (report->rejected == 0)
        return RF_FAIL(RAFTER_ERROR_DEVICE,
                       "earlier searches rejected every configuration that is open to this one");
    (void)rf_trial_failure(&s->first_rejection);
    return RF_FAIL(RAFTER_ERROR_DEVICE, "all %d trials failed; the first, %s", report->rejected,
                   rf_error());
}

/* The results are written whatever ends the search. */
static rafter_status explore(search *s) {
    const rafter_status status = run_rounds(s);
    if (s->options.results_file && (!status || s->report->trials > 0))
        RF_TRY(rf_t4_write(s->options.results_file, s->problem, s->journal.trials));
    return status;
}

rafter_status rf_search_check(const rf_problem *problem, const rafter_tune_options *options) {
    const rafter_tune_options wanted = options ? *options : (rafter_tune_options){};
    RF_TRY(rf_refuse_after_fork());
    if (!(wanted.budget_seconds >= 0) || wanted.max_trials < 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the tuning budget must be 0 or more seconds and trials");
    rf_chosen start;
    RF_TRY(rf_choose(problem, wanted.fixed, &start));
    if (wanted.results_file)
        RF_TRY(rf_check_output(wanted.results_file));
    return wanted.discard ? RAFTER_OK : rf_database_check();
}

rafter_status rf_search(const rf_problem *problem, const rf_task *task,
                        const rafter_tune_options *options, rafter_tune_report *report) {
    RF_TRY(rf_search_check(problem, options));
    search *s = calloc(1, sizeof *s);
    if (!s)
        return RF_OUT_OF_MEMORY();
    s->problem = problem;
    s->report = report;
    s->earlier_seconds = INFINITY;
    if (options)
        s->options = *options;
    if (s->options.budget_seconds == 0)
        s->options.budget_seconds =
            s->options.max_trials ? INFINITY : (double)RAFTER_DEFAULT_BUDGET_SECONDS;
    if (!s->options.fixed)
        s->options.fixed = "";
    *report = (rafter_tune_report){.kernel_version = problem->operation->kernel_version};
    snprintf(report->operation, sizeof report->operation, "%s", problem->operation->name);
    rf_format_traits(problem, report->problem);

    rf_journal_open(&s->journal, problem, task, !s->options.discard);
    rafter_status status = set_out(s, task);
    if (!status)
        status = explore(s);
    rf_pool_destroy(s->pool);
    rf_strategy_release(&s->strategy);
    rf_journal_close(&s->journal);
    free(s);
    return status;
}
