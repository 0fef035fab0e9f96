#include "tests/support/toy.h"

#include "tests/support/fixtures.h"

#define DIGIT(name) RF_PARAMETER(name, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)

static const rf_parameter parameters[TOY_PARAMETERS] = {RF_PARAMETER("size", 1, 2, 4, 8),
                                                        DIGIT("a"),
                                                        DIGIT("b"),
                                                        DIGIT("c"),
                                                        DIGIT("d"),
                                                        DIGIT("e"),
                                                        DIGIT("f"),
                                                        DIGIT("g"),
                                                        DIGIT("h")};

static void estimate(const rf_problem *problem, rf_configuration *configuration) {
    (void)problem;
    configuration->values[TOY_SIZE] = 1;
}

static const char *objection(const rf_problem *problem, const rf_configuration *configuration) {
    (void)problem;
    return configuration->values[TOY_SIZE] > 4 ? "it is too large" : nullptr;
}

/* Memory needs 1 ms. Small sizes add local traffic, and digits far from 7 instructions. */
static rf_cost cost(const rf_problem *problem, const rf_configuration *configuration) {
    const int *values = configuration->values;
    (void)problem;
    rf_cost toy = {.bytes = 1e9,
                   .groups = 1e4,
                   .group_size = 256,
                   .local_bytes = values[TOY_SIZE] == 1 ? 1e12 : 1e9};
    for (int p = TOY_A; p < TOY_PARAMETERS; p++)
        toy.instructions += 2e9 * abs(values[p] - 7);
    return toy;
}

static rafter_status write_source(const rf_problem *problem, const rf_configuration *configuration,
                                  rf_source *source) {
    (void)problem, (void)configuration;
    *source = (rf_source){.text = strdup("__kernel void nothing(void) {}")};
    return RAFTER_OK;
}

static rafter_status instantiate(const rf_problem *problem, const rf_configuration *configuration,
                                 rf_module *module, void **plan) {
    (void)problem, (void)configuration, (void)module;
    *plan = malloc(1);
    return RAFTER_OK;
}

static const rf_algorithm toy = {"toy",     parameters, TOY_PARAMETERS, nullptr, estimate,
                                 objection, cost};
static const rf_algorithm *const algorithms[] = {&toy};
static const rf_operation operation = {
    "toy",          2, algorithms, 1, .write_source = write_source, .instantiate = instantiate,
    .destroy = free};

rf_problem toy_problem(long length) {
    return (rf_problem){
        .operation = &operation, .device = test_device(), .traits = {{"length", length, 1}}};
}

const rf_roofline toy_roofline = {{[RF_GLOBAL_BANDWIDTH] = 1e12,
                                   [RF_READ_BANDWIDTH] = 1.25e12,
                                   [RF_CACHE_BANDWIDTH] = 4e12,
                                   [RF_LOCAL_BANDWIDTH] = 1e13,
                                   [RF_F32_RATE] = 1e13,
                                   [RF_F64_RATE] = 1e12,
                                   [RF_INTEGER_RATE] = 5e12,
                                   [RF_UNCOALESCED_BANDWIDTH] = 1e11,
                                   [RF_CACHE_BYTES] = 1e7,
                                   [RF_LAUNCH_SECONDS] = 5e-6,
                                   [RF_GROUP_SECONDS] = 1e-9,
                                   [RF_ROUND_TRIP_SECONDS] = 5e-7,
                                   [RF_UNITS] = 100,
                                   [RF_UNIT_LANES] = 32,
                                   [RF_UNIT_ITEMS] = 2048,
                                   [RF_UNIT_GROUPS] = 32,
                                   [RF_UNIT_REGISTERS] = 65536,
                                   [RF_UNIT_LOCAL_BYTES] = 100000}};
