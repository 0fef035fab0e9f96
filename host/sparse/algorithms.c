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
#define SWITCH(name) RF_PARAMETER(name, 0, 1)
#define LOADS                                                                           \
    RF_PARAMETER("width", 1, 2, 4), RF_PARAMETER("batch", 1, 2, 4, 8), SWITCH("ahead"), \
        RF_PARAMETER("registers", 0, 40, 48, 64, 96, 128), SWITCH("even")
#define GROUPS                                                                      \
    RF_PARAMETER("group", 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, RF_LARGEST_GROUP), \
        SWITCH("overlap")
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
                                                 SWITCH("stream"),
                                                 RF_PARAMETER("persistent", 0, 1, 2, 4, 8),
                                                 RF_PARAMETER("hot", RF_HOT_COUNTS)};

static const rf_parameter simd_parameters[] = {FORMAT("wide", "narrow", "patterns"), BLOCKS,
                                               RF_PARAMETER("lanes", 8, 16), RUNS};

static const rf_parameter dense_parameters[] = {
    FORMAT("wide", "narrow"),       STRIP_TEAMS, GROUPS, LOADS, RF_PARAMETER("spread", 1, 2, 4),
    RF_PARAMETER("repeat", 1, 2, 4)};

static int *field_for(rf_scheme *scheme, const rf_parameter *parameter) {
#define FIELD(name) \
    { #name, offsetof(rf_scheme, name) }
#define SAVING(name) \
    { #name, offsetof(rf_scheme, savings.name) }
    static const rf_slot fields[] = {
        SAVING(columns), SAVING(values), SAVING(block),    SAVING(hot),       FIELD(group),
        FIELD(team),     FIELD(run),     FIELD(spread),    FIELD(repeat),     FIELD(depth),
        FIELD(window),   FIELD(lanes),   FIELD(width),     FIELD(batch),      FIELD(ahead),
        FIELD(even),     FIELD(stream),  FIELD(registers), FIELD(persistent), FIELD(overlap)};
    return rf_slot_for(scheme, fields, parameter);
}

static rf_scheme scheme_from(rf_method method, const int *values) {
    const rf_algorithm *algorithm = &rf_sparse_algorithms[method];
    rf_scheme scheme = rf_neutral_scheme(method);
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        *field_for(&scheme, &algorithm->parameters[i]) = values[i];
    return scheme;
}

static void write_values(rf_scheme scheme, int *values) {
    const rf_algorithm *algorithm = &rf_sparse_algorithms[scheme.method];
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        values[i] = *field_for(&scheme, &algorithm->parameters[i]);
}

rf_scheme rf_scheme_of(const rf_configuration *configuration) {
    return scheme_from((rf_method)(configuration->algorithm - rf_sparse_algorithms),
                       configuration->values);
}

rf_configuration rf_configuration_of(rf_scheme scheme) {
    rf_configuration configuration = {&rf_sparse_algorithms[scheme.method], {0}};
    write_values(scheme, configuration.values);
    return configuration;
}

/* The tuner does not tell an algorithm's functions whose they are. */
#define BIND(name, method)                                                                   \
    static bool name##_suits(const rf_problem *problem) {                                    \
        return rf_method_suits(problem, method);                                             \
    }                                                                                        \
    static void name##_estimate(const rf_problem *problem, int *values) {                    \
        write_values(rf_estimate_scheme(problem, method, rf_best_savings(problem)), values); \
    }                                                                                        \
    static const char *name##_objection(const rf_problem *problem, const int *values) {      \
        return rf_object_to_scheme(problem, scheme_from(method, values));                    \
    }                                                                                        \
    static rf_cost name##_cost(const rf_problem *problem, const int *values) {               \
        return rf_scheme_cost(problem, scheme_from(method, values));                         \
    }
#define BOUND(name)                                                                \
    name##_parameters, RF_COUNT(name##_parameters), name##_suits, name##_estimate, \
        name##_objection, name##_cost

BIND(rows, RF_BY_ROWS)
BIND(path, RF_BY_PATH)
BIND(dense_rows, RF_BY_DENSE_ROWS)
BIND(merged, RF_BY_MERGED)
BIND(simd, RF_BY_SIMD)
BIND(dense, RF_BY_DENSE)

const rf_algorithm rf_sparse_algorithms[] = {
    [RF_BY_ROWS] = {"rows", BOUND(rows)},
    [RF_BY_PATH] = {"merge-path", BOUND(path)},
    [RF_BY_DENSE_ROWS] = {"rows", BOUND(dense_rows)},
    [RF_BY_MERGED] = {"merged", BOUND(merged)},
    [RF_BY_SIMD] = {"simd", BOUND(simd)},
    [RF_BY_DENSE] = {"dense", BOUND(dense)},
};
