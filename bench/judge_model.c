/* Judges the performance model, and the search with and without it, on a recording of one of
 * Rafter's own spaces. It needs no device. */
#include "base/clock.h"
#include "base/random.h"
#include "bench/picture.h"
#include "bench/replayer.h"
#include "bench/subject.h"
#include "tuner/store/record.h"

#include <math.h>
#include <stdlib.h>

constexpr int TARGET_TRIALS = 40;
constexpr int MAX_TRIALS = 200;
constexpr int MAX_SEEDS = 1000;
constexpr int DRAWS = 21;
static const double NEAR_BEST = 0.95;

typedef struct arguments {
    subject subject;
    const char *recording, *roofline;
    size_t seeds, batch;
    bool lists;
} arguments;

static error_t parse(int key, char *text, struct argp_state *state) {
    arguments *given = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &given->subject;
    else if (key == 's')
        given->seeds = RF_MIN(strtoul(text, nullptr, 10), MAX_SEEDS);
    else if (key == 'b')
        given->batch = RF_MAX(1, RF_MIN(strtoul(text, nullptr, 10), RF_MAX_BATCH));
    else if (key == 'l')
        given->lists = true;
    else if (key == ARGP_KEY_ARG && state->arg_num < 2)
        *(state->arg_num ? &given->roofline : &given->recording) = text;
    else if (key == ARGP_KEY_END && !given->roofline)
        argp_usage(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static rf_roofline read_roofline(const char *path) {
    rf_bytes file = {};
    json_t *records = json_array();
    rf_record record;
    rf_roofline roofline = {};
    check(rf_read_text(path, INT_MAX, &file));
    check(rf_records_parse(path, file.items, records));
    if (rf_record_from_json(json_array_get(records, 0), &record) || !record.roofline ||
        !rf_roofline_parse(record.roofline, &roofline))
        check(RF_FAIL(RAFTER_ERROR_FORMAT, "%s does not start with a roofline", path));
    json_decref(records);
    free(file.items);
    return roofline;
}

static double rank_of(const double *values, size_t count, size_t index) {
    double rank = 0;
    for (size_t i = 0; i < count; i++)
        rank += values[i] == values[index] ? 0.5 : values[i] < values[index];
    return rank - (double)count / 2;
}

/* Spearman's. */
static double rank_correlation(const double *a, const double *b, size_t count) {
    double sums[3] = {};
    for (size_t i = 0; i < count; i++) {
        const double x = rank_of(a, count, i);
        const double y = rank_of(b, count, i);
        sums[0] += x * y;
        sums[1] += x * x;
        sums[2] += y * y;
    }
    return sums[0] / sqrt(sums[1] * sums[2]);
}

/* Calibrates on runs drawn at random, which it moves to the front, and predicts all the others. */
static void try_calibration(rf_timed_run *runs, size_t count, uint64_t *random, double *error,
                            double *correlation) {
    for (size_t i = 0; i < RF_CALIBRATION_RUNS; i++) {
        rf_timed_run *drawn = &runs[i + rf_random_below(random, count - i)];
        const rf_timed_run displaced = runs[i];
        runs[i] = *drawn;
        *drawn = displaced;
    }
    const rf_calibration calibration = rf_calibrate(runs, RF_CALIBRATION_RUNS);
    const size_t unseen = count - RF_CALIBRATION_RUNS;
    double *predicted = calloc(3 * unseen, sizeof *predicted);
    if (!predicted)
        exit(EXIT_FAILURE);
    double *measured = predicted + unseen;
    double *errors = measured + unseen;
    for (size_t i = 0; i < unseen; i++) {
        predicted[i] = rf_predict(&calibration, &runs[RF_CALIBRATION_RUNS + i].demand);
        measured[i] = runs[RF_CALIBRATION_RUNS + i].seconds;
        errors[i] = fabs(predicted[i] / measured[i] - 1);
    }
    *error = rf_median(errors, unseen);
    *correlation = rank_correlation(predicted, measured, unseen);
    free(predicted);
}

static void list_run(const recorded_row *row, const rf_demand *demand) {
    const rf_calibration none = rf_calibrate(nullptr, 0);
    for (size_t p = 0; p < row->configuration.algorithm->parameter_count; p++)
        fprintf(stderr, "%d,", row->configuration.values[p]);
    for (int i = 0; i < RF_RESOURCE_COUNT; i++)
        fprintf(stderr, "%.4g,", demand->seconds[i] * 1e3);
    fprintf(stderr, "%.4g,%.4g\n", rf_predict(&none, demand) * 1e3, row->milliseconds);
}

static void judge_model(const replayer *r, bool lists) {
    RF_ARRAY(rf_timed_run) runs = {};
    for (const recorded_row *row = r->space->rows.items;
         row < r->space->rows.items + r->space->rows.count; row++) {
        const rf_cost cost = modelled_cost(r, row->configuration);
        const rf_timed_run run = {rf_demand_of(r->roofline, &cost), row->milliseconds / 1e3};
        if (lists)
            list_run(row, &run.demand);
        if (isfinite(run.seconds))
            check(RF_APPEND(runs, run));
    }
    if (runs.count < 2 * RF_CALIBRATION_RUNS) {
        fputs("judge_model: the recording has too few times\n", stderr);
        exit(EXIT_FAILURE);
    }
    double errors[DRAWS];
    double correlations[DRAWS];
    uint64_t random = 0;
    for (size_t draw = 0; draw < DRAWS; draw++)
        try_calibration(runs.items, runs.count, &random, &errors[draw], &correlations[draw]);
    printf("| %zu | %.0f%% | %.2f |", runs.count, 100 * rf_median(errors, DRAWS),
           rf_median(correlations, DRAWS));
    free(runs.items);
}

/* The mean trials to come near the best, and the share of seeds that do within the target. A search
 * that never does counts as MAX_TRIALS. */
static void judge_search(const replayer *r, size_t seeds) {
    double optimum = INFINITY;
    for (size_t i = 0; i < r->space->rows.count; i++)
        optimum = fmin(optimum, r->space->rows.items[i].milliseconds);
    double trials = 0;
    double in_time = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        double best[MAX_TRIALS];
        size_t needed = MAX_TRIALS;
        for (size_t limit = TARGET_TRIALS; needed == MAX_TRIALS && limit <= MAX_TRIALS;
             limit += MAX_TRIALS - TARGET_TRIALS) {
            check(replay_search(r, seed, limit, best));
            for (size_t i = limit; i > 0 && optimum / best[i - 1] >= NEAR_BEST; i--)
                needed = i;
        }
        trials += (double)needed;
        in_time += needed <= TARGET_TRIALS;
    }
    printf(" %.1f | %.0f%% |", trials / (double)seeds, 100 * in_time / (double)seeds);
}

int main(int argc, char **argv) {
    const struct argp parser = {
        .options =
            (struct argp_option[]){
                {"seeds", 's', "N", 0, "Also replay so many searches with the model, and without",
                 0},
                {"batch", 'b', "B", 0, "Choose B configurations at a time (8)", 0},
                {"list", 'l', nullptr, 0,
                 "List each row's demands, uncalibrated and measured time on standard error", 0},
                {}},
        .parser = parse,
        .args_doc = "SPACE.csv[.gz] ROOFLINE.jsonl",
        .doc = "Prints the cells of a table's row: configurations, median error, rank correlation, "
               "and for each kind of search its mean trials to 95% of the best and its share of "
               "seeds there by trial 40.",
        .children = (struct argp_child[]){{.argp = &subject_argp}, {}}};
    static arguments given = {.batch = 8};
    static recording space;
    argp_parse(&parser, argc, argv, 0, nullptr, &given);
    check(read_recording(given.recording, &space));
    const rf_roofline roofline = read_roofline(given.roofline);
    rafter_device gpu = {.backend = &rf_opencl_backend,
                         .info = {.name = "the recorded GPU",
                                  .type = RAFTER_DEVICE_GPU,
                                  .compute_units = (int)roofline.of[RF_UNITS],
                                  .max_group_size = 1024,
                                  .local_bytes = 48 << 10,
                                  .global_bytes = UINT64_MAX,
                                  .max_buffer_bytes = UINT64_MAX,
                                  .limits_registers = true}};
    open_subject(&given.subject, &gpu);
    if (space.algorithm.parameter_count !=
        given.subject.problem.operation->algorithms[0]->parameter_count)
        check(
            RF_FAIL(RAFTER_ERROR_FORMAT, "%s needs a column for each parameter", given.recording));
    const replayer with_model = {&space, &given.subject.problem, &roofline, given.batch};
    judge_model(&with_model, given.lists);
    if (given.seeds) {
        judge_search(&with_model, given.seeds);
        judge_search(&(replayer){&space, nullptr, nullptr, given.batch}, given.seeds);
    }
    putchar('\n');
    close_subject(&given.subject);
    free_recording(&space);
    return 0;
}
