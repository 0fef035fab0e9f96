#include "host/sparse/algorithms.h"

#include "host/sparse/estimates.h"
#include "tuner/space.h"

/* Parameters: each is the field of a scheme that has its name. */

#define CODINGS(name, ...)                                                       \
    {                                                                            \
        name, RF_COUNT(((const char *[]){__VA_ARGS__})), (const int[]){0, 1, 2}, \
            (const char *const[]) {                                              \
            __VA_ARGS__                                                          \
        }                                                                        \
    }
#define FORMAT(...)                                                                       \
    CODINGS("columns", __VA_ARGS__), CODINGS("values", "plain", "dictionary", "uniform"), \
        RF_PARAMETER("depth", 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024),                  \
        RF_PARAMETER("window", 0, 256, 1024, 4096, 65536, RF_WIDEST_WINDOW)
#define LOADS                                                                              \
    RF_PARAMETER("width", 1, 2, 4), RF_PARAMETER("batch", 1, 2, 4, 8), RF_SWITCH("ahead"), \
        RF_PARAMETER("registers", 0, 40, 48, 64, 96, 128), RF_SWITCH("even")
#define GROUPS                                                                      \
    RF_PARAMETER("group", 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, RF_LARGEST_GROUP), \
        RF_SWITCH("overlap")
#define BLOCKS RF_PARAMETER("block", 1, 2, 3, 4, RF_MAX_BLOCK)
#define RUNS RF_PARAMETER("run", 1, 4, 16, 64, 256, 1024, RF_LONGEST_RUN)
#define STRIP_TEAMS RF_PARAMETER("team", 1, 2, 4, 8, 16, 32)

static const rf_parameter rows_parameters[] = {
    GROUPS, RF_PARAMETER("team", 1, 2, 4, 8, 16, 32, 64, 128, 256), RUNS};

/* Odd depths spread a group over the banks of local memory. */
static const rf_parameter path_parameters[] = {GROUPS, RF_PARAMETER("depth", 3, 5, 7, 11, 15)};

static const rf_parameter dense_rows_parameters[] = {GROUPS, STRIP_TEAMS, RUNS,
                                                     RF_PARAMETER("spread", 1, 2, 4, 8, 16),
                                                     RF_PARAMETER("repeat", 1, 2, 4, 8)};

static const rf_parameter merged_parameters[] = {FORMAT("wide", "narrow", "patterns"),
                                                 BLOCKS,
                                                 GROUPS,
                                                 LOADS,
                                                 RF_SWITCH("stream"),
                                                 RF_PARAMETER("persistent", 0, 1, 2, 4, 8),
                                                 RF_PARAMETER("hot", RF_HOT_COUNTS)};

static const rf_parameter simd_parameters[] = {FORMAT("wide", "narrow", "patterns"), BLOCKS,
                                               RF_PARAMETER("lanes", 8, 16), RUNS};

static const rf_parameter dense_parameters[] = {
    FORMAT("wide", "narrow"),       STRIP_TEAMS, GROUPS, LOADS, RF_PARAMETER("spread", 1, 2, 4),
    RF_PARAMETER("repeat", 1, 2, 4)};

static int *field_for(rf_scheme *scheme, const rf_parameter *parameter) {
#define FIELD(name) {#name, offsetof(rf_scheme, name)}
#define SAVING(name)                             \
    {                                            \
        #name, offsetof(rf_scheme, savings.name) \
    }
    static const rf_slot fields[] = {
        SAVING(columns), SAVING(values), SAVING(block),    SAVING(hot),       FIELD(group),
        FIELD(team),     FIELD(run),     FIELD(spread),    FIELD(repeat),     FIELD(depth),
        FIELD(window),   FIELD(lanes),   FIELD(width),     FIELD(batch),      FIELD(ahead),
        FIELD(even),     FIELD(stream),  FIELD(registers), FIELD(persistent), FIELD(overlap)};
    return rf_slot_for(scheme, fields, parameter);
}

static rf_method method_of(const rf_algorithm *algorithm) {
    return (rf_method)(algorithm - rf_sparse_algorithms);
}

rf_scheme rf_scheme_of(const rf_configuration *configuration) {
    const rf_algorithm *algorithm = configuration->algorithm;
    rf_scheme scheme = rf_neutral_scheme(method_of(algorithm));
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        *field_for(&scheme, &algorithm->parameters[i]) = configuration->values[i];
    return scheme;
}

rf_configuration rf_configuration_of(rf_scheme scheme) {
    const rf_algorithm *algorithm = &rf_sparse_algorithms[scheme.method];
    rf_configuration configuration = {algorithm, {}};
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        configuration.values[i] = *field_for(&scheme, &algorithm->parameters[i]);
    return configuration;
}

static bool suits(const rf_problem *problem, const rf_algorithm *algorithm) {
    return rf_method_suits(problem, method_of(algorithm));
}

static void estimate(const rf_problem *problem, rf_configuration *configuration) {
    const rf_method method = method_of(configuration->algorithm);
    *configuration =
        rf_configuration_of(rf_estimate_scheme(problem, method, rf_best_savings(problem)));
}

static const char *objection(const rf_problem *problem, const rf_configuration *configuration) {
    return rf_object_to_scheme(problem, rf_scheme_of(configuration));
}

static rf_cost cost(const rf_problem *problem, const rf_configuration *configuration) {
    return rf_scheme_cost(problem, rf_scheme_of(configuration));
}

#define ALGORITHM(name, parameters) \
    {name, parameters, RF_COUNT(parameters), suits, estimate, objection, cost}

const rf_algorithm rf_sparse_algorithms[] = {
    [RF_BY_ROWS] = ALGORITHM("rows", rows_parameters),
    [RF_BY_PATH] = ALGORITHM("merge-path", path_parameters),
    [RF_BY_DENSE_ROWS] = ALGORITHM("rows", dense_rows_parameters),
    [RF_BY_MERGED] = ALGORITHM("merged", merged_parameters),
    [RF_BY_SIMD] = ALGORITHM("simd", simd_parameters),
    [RF_BY_DENSE] = ALGORITHM("dense", dense_parameters),
};
