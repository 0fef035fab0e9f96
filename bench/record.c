/* Measures a space of Rafter's own on the device, and prints it as a recording for replay. */
#include "base/hash.h"
#include "bench/picture.h"
#include "bench/subject.h"
#include "tuner/planner.h"
#include "tuner/search/strategy.h"
#include "tuner/trial/pool.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct arguments {
    subject subject;
    const char *only;
    size_t most;
    const char *search; /* "model", "blind" or null */
} arguments;

static error_t parse(int key, char *text, struct argp_state *state) {
    arguments *given = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &given->subject;
    else if (key == 'o')
        given->only = text;
    else if (key == 's')
        given->search = text;
    else if (key == 'n')
        given->most = strtoul(text, nullptr, 10);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

typedef struct subspace {
    rf_algorithm algorithm;
    rf_parameter parameters[RF_MAX_PARAMETERS];
    int values[RF_MAX_PARAMETERS][RF_MAX_VALUES];
} subspace;

static void narrow(subspace *part, const rf_algorithm *whole, const char *only) {
    part->algorithm = *whole;
    part->algorithm.parameters = part->parameters;
    for (size_t p = 0; p < whole->parameter_count; p++) {
        rf_parameter *parameter = &part->parameters[p];
        *parameter = whole->parameters[p];
        const size_t length = strlen(parameter->name);
        for (const char *word = only; *word;
             word += strcspn(word, " "), word += strspn(word, " ")) {
            if (strncmp(word, parameter->name, length) != 0 || word[length] != '=')
                continue;
            *parameter = (rf_parameter){parameter->name, 0, part->values[p], nullptr};
            for (char *next = (char *)word + length;
                 (*next == '=' || *next == ',') && parameter->count < RF_MAX_VALUES;)
                part->values[p][parameter->count++] = (int)strtol(next + 1, &next, 10);
        }
    }
}

/* Configurations that need a build come first; the others then find theirs in the driver's cache.
 */
static void put_builds_first(const rf_problem *problem, rf_candidate *all, size_t count) {
    RF_ARRAY(uint64_t) built = {};
    for (size_t i = 0; i < count; i++) {
        rf_source source;
        check(problem->operation->write_source(problem, &all[i].configuration, &source));
        const uint64_t hash =
            rf_hash((uint64_t)source.max_registers, source.text, strlen(source.text));
        free(source.text);
        if (built.count && memmem(built.items, built.count * sizeof hash, &hash, sizeof hash))
            continue;
        const rf_candidate displaced = all[built.count];
        all[built.count] = all[i];
        all[i] = displaced;
        check(RF_APPEND(built, hash));
    }
    free(built.items);
}

static void print_row(const rf_trial *trial) {
    const rf_configuration *configuration = &trial->configuration;
    for (size_t p = 0; p < configuration->algorithm->parameter_count; p++)
        printf("%d,", configuration->values[p]);
    if (trial->outcome == RAFTER_TRIAL_GOOD)
        printf("%.5g", trial->timing.seconds * 1e3);
    else
        fprintf(stderr, "%s: %s\n", rafter_outcome_name(trial->outcome), trial->cause);
    putchar('\n');
}

typedef struct recorder {
    rf_pool *pool;
    double best;
    rf_trial trials[RF_MAX_WORKERS];
} recorder;

static void run_round(recorder *r, const rf_configuration *configurations, size_t count) {
    for (size_t i = 0; i < count; i++)
        r->trials[i] = (rf_trial){.configuration = configurations[i]};
    check(rf_pool_check(r->pool, r->trials, count, INFINITY));
    for (size_t i = 0; i < count; i++) {
        check(rf_pool_time(r->pool, i, r->best));
        print_row(&r->trials[i]);
        if (r->trials[i].outcome == RAFTER_TRIAL_GOOD)
            r->best = fmin(r->best, r->trials[i].timing.seconds);
    }
    fflush(stdout);
}

/* The tuner's strategy from nothing: with no default and no tuning to start from. */
static void search(const arguments *given, recorder *r, const rf_configuration *any) {
    const rf_problem *problem = &given->subject.problem;
    rf_roofline roofline;
    rf_strategy strategy;
    check(rf_roofline_obtain(problem->device, false, &roofline));
    check(rf_strategy_make(&strategy, problem,
                           strcmp(given->search, "model") == 0 ? &roofline : nullptr, "", any, 1));
    for (size_t done = 0, count = 1; count > 0 && done < given->most; done += count) {
        rf_configuration chosen[RF_MAX_BATCH];
        count = RF_MIN(rf_pool_size(r->pool), given->most - done);
        check(rf_strategy_ask(&strategy, chosen, &count));
        run_round(r, chosen, count);
        for (size_t i = 0; i < count; i++)
            check(rf_strategy_tell(&strategy, &chosen[i],
                                   r->trials[i].outcome ? 0 : r->trials[i].timing.seconds));
    }
    rf_strategy_release(&strategy);
}

static void sweep(const arguments *given, recorder *r, const rf_algorithm *whole) {
    static subspace part;
    const rf_problem *problem = &given->subject.problem;
    narrow(&part, whole, given->only);
    rf_operation operation = *problem->operation;
    operation.algorithm_count = 0;
    rf_problem narrowed = *problem;
    narrowed.operation = &operation;
    rf_candidates valid;
    check(rf_candidates_make(&valid, &narrowed, "", &(rf_configuration){&part.algorithm, {}},
                             &(uint64_t){1}));

    const size_t count = RF_MIN(valid.all.count, given->most);
    for (size_t i = 0; i < count; i++)
        valid.all.items[i].configuration.algorithm = whole;
    put_builds_first(problem, valid.all.items, count);
    fprintf(stderr, "%zu of %zu configurations on %s\n", count, valid.all.count,
            problem->device->info.name);
    for (size_t done = 0; done < count;) {
        rf_configuration round[RF_MAX_WORKERS];
        size_t size = 0;
        while (size < rf_pool_size(r->pool) && done < count)
            round[size++] = valid.all.items[done++].configuration;
        run_round(r, round, size);
    }
    rf_candidates_release(&valid);
}

static void record(const arguments *given) {
    static recorder r = {.best = INFINITY};
    const subject *s = &given->subject;
    rf_chosen planned;
    check(rf_choose(&s->problem, nullptr, &planned));
    const rf_algorithm *algorithm = planned.configuration.algorithm;
    const int cores = (int)RF_MIN(sysconf(_SC_NPROCESSORS_ONLN), RF_MAX_WORKERS);
    check(rf_pool_create(&s->problem, &s->task,
                         &(rafter_tune_options){.workers = given->search ? 0 : cores}, &r.pool));
    for (size_t p = 0; p < algorithm->parameter_count; p++)
        printf("%s,", algorithm->parameters[p].name);
    puts("time_ms");
    if (given->search)
        search(given, &r, &planned.configuration);
    else
        sweep(given, &r, algorithm);
    rf_pool_destroy(r.pool);
}

int main(int argc, char **argv) {
    const struct argp parser = {
        .options =
            (struct argp_option[]){
                {"only", 'o', "\"NAME=A,B ...\"", 0, "Take only these values of these parameters",
                 0},
                {"search", 's', "model|blind", 0,
                 "Measure those that a search from nothing chooses, in its order", 0},
                {"sample", 'n', "N", 0, "Measure only N configurations, scattered over the space",
                 0},
                {}},
        .parser = parse,
        .doc = "Verifies and times every configuration of a problem, and prints them as CSV.",
        .children = (struct argp_child[]){{.argp = &subject_argp}, {}}};
    static arguments given = {.only = "", .most = SIZE_MAX};
    argp_parse(&parser, argc, argv, 0, nullptr, &given);
    rafter_device *device;
    check(rafter_device_open(nullptr, &device));
    open_subject(&given.subject, device);
    record(&given);
    close_subject(&given.subject);
    rafter_device_close(device);
    return 0;
}
