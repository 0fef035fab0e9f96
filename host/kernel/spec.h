/* A user's kernel, as its spec describes it. */
#ifndef RF_SPEC_H
#define RF_SPEC_H

#include "host/kernel/elements.h"
#include "host/kernel/formula/formula.h"
#include "tuner/problem.h"

#include <jansson.h>
#include <rafter/kernel.h>

constexpr int RF_MAX_SIZES = 8;
static_assert(RF_MAX_SIZES <= RF_MAX_TRAITS, "each size is a trait");

typedef enum rf_symbol_kind {
    RF_IS_PARAMETER,
    RF_IS_SIZE,
    RF_IS_PROBLEM_SIZE,
    RF_IS_ARGUMENT,
    RF_IS_INDEX
} rf_symbol_kind;

/* A formula, with the field that it came from. */
typedef struct rf_rule {
    rf_formula formula;
    const char *field;
} rf_rule;

typedef struct rf_sizes {
    long of[RF_MAX_SIZES];
} rf_sizes;

typedef enum rf_fill_kind {
    RF_FILL_NONE,
    RF_FILL_CONSTANT,
    RF_FILL_RANDOM,
    RF_FILL_FORMULA,
    RF_FILL_FILE,
    RF_FILL_GIVEN
} rf_fill_kind;

/* Where a vector's content comes from. */
typedef struct rf_fill {
    rf_fill_kind kind;
    rf_rule rule; /* the value, the random numbers' upper end, or the formula */
    uint64_t seed;
    const char *path;
    const void *data; /* the caller's */
    size_t bytes;
} rf_fill;

/* An element may be off by absolute + relative × its size + typical × the median size. */
typedef struct rf_tolerance {
    double absolute, relative, typical;
    bool is_total; /* `absolute` is for all errors together */
} rf_tolerance;

typedef enum rf_access { RF_READ_WRITE, RF_READ_ONLY, RF_WRITE_ONLY } rf_access;

typedef struct rf_argument {
    const char *name;
    rf_type type;
    rf_placement placement;
    rf_access access;
    bool is_compared, is_constant;
    rf_rule count; /* of elements */
    rf_fill input, reference;
    rf_tolerance tolerance;
} rf_argument;

/* A kernel function, and how it is launched. */
typedef struct rf_entry_point {
    const char *name;
    const char *text; /* with all that it includes */
    rf_rule global[3], local[3];
    rf_rule shared_bytes; /* of dynamic shared memory, in CUDA C++ */
    bool counts_groups;   /* `global` does, and not work-items */
} rf_entry_point;

typedef struct rf_condition {
    rf_formula formula;
    const char *objection;
} rf_condition;

constexpr int RF_COST_FIELDS = 11;

struct rafter_kernel {
    json_t *document;
    const char *path;   /* of the spec; "" if it was given as text */
    const char *folder; /* where its files are: absolute, with a slash at its end */
    RF_ARRAY(void *) owned;
    RF_ARRAY(const char *) files;
    rf_formulas formulas;

    rf_parameter parameters[RF_MAX_PARAMETERS];
    const rf_value *values[RF_MAX_PARAMETERS];    /* as formulas see them, and: */
    const char *const *macros[RF_MAX_PARAMETERS]; /* as the kernel does */
    int defaults[RF_MAX_PARAMETERS];
    RF_ARRAY(rf_condition) conditions;

    const char *size_names[RF_MAX_SIZES];
    size_t size_count;
    bool sizes_are_named; /* or else they are a fixed "ProblemSize" */
    rf_sizes sizes;

    rf_language language;
    rf_entry_point tuned, reference; /* the latter's name is null if there is none */
    const char *options;
    const char *folder_options; /* "-I", for those who build it themselves */
    rf_argument arguments[RF_MAX_ARGUMENTS];
    size_t argument_count;

    rf_rule costs[RF_COST_FIELDS]; /* by rf_cost_fields */
    rafter_arithmetic arithmetic;
    double budget_seconds, budget_trials, budget_share;

    rf_algorithm algorithm;
    const rf_algorithm *algorithms[1];
    rf_operation operation;
};

/* All but the path may be null. A worker is given all, and so sees no later change of the files. */
typedef struct rf_spec_origin {
    const char *path, *folder, *text;
    const char *tuned_source, *reference_source;
} rf_spec_origin;

/* The kernel is null after a failure. */
rafter_status rf_spec_read(const rf_spec_origin *origin, rafter_kernel **kernel);
void rf_spec_destroy(rafter_kernel *kernel);

static inline bool rf_has_constants(const rafter_kernel *kernel) {
    for (size_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].is_constant)
            return true;
    return false;
}

/* Hands `memory`, which may be null for want of it, to the kernel to free. */
rafter_status rf_spec_keep(rafter_kernel *kernel, void *memory);

/* Puts the spec's name before the thread's message, where `status` is a failure. */
rafter_status rf_in_spec(const rafter_kernel *kernel, rafter_status status);

#endif
