#include "tuner/levels.h"

#include "platforms/cuda/template.h"

#include <inttypes.h>
#include <math.h>

constexpr int LONGEST_UNASKED_BUILD = 20; /* seconds */

const char *rafter_level_name(rafter_level level) {
    static const char *const names[] = {"auto", "none", "source", "ptx", "cubin"};
    return (size_t)level < RF_COUNT(names) ? names[level] : nullptr;
}

rafter_status rf_check_constant_options(const rafter_constant_options *options) {
    if (!rafter_level_name(options->level))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%d is no rafter_level", (int)options->level);
    if (options->expected_runs < 0 || options->runs_per_update < 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a count of runs cannot be %" PRId64,
                       RF_MIN(options->expected_runs, options->runs_per_update));
    return RAFTER_OK;
}

/* In seconds on one core of a server: see docs/constants.md. */
static double compiling(rf_code_size size) {
    return 0.3 + 1e-5 * size.terms + 2e-7 * size.statements * size.statements;
}

static double assembling(rf_code_size size) {
    return 0.05 + 2e-4 * size.terms;
}

static double patching(rf_code_size size) {
    return 4e-4 + 6e-8 * size.terms;
}

static double seconds_per_run(rafter_level level, const rafter_constant_options *options,
                              rf_code_size size) {
    const double runs = options->expected_runs ? (double)options->expected_runs : RF_MANY_RUNS;
    const double updates = options->runs_per_update ? runs / (double)options->runs_per_update : 0;
    const double build = compiling(size) + assembling(size);
    if (!options->expected_runs && options->level == RAFTER_LEVEL_AUTO &&
        build > LONGEST_UNASKED_BUILD)
        return INFINITY;
    switch (level) {
    case RAFTER_LEVEL_CUBIN: /* whose conditions slow the assembler */
        return (build + assembling(size) / 4 + (1 + updates) * patching(size)) / runs;
    case RAFTER_LEVEL_PTX:
        return (build + updates * assembling(size)) / runs;
    default:
        return (build + updates * build) / runs;
    }
}

rf_level_choice rf_cheapest_level(const rafter_device *device,
                                  const rafter_constant_options *options, rf_code_size size) {
    const rafter_level highest = rf_highest_level(device);
    const bool is_free = options->level == RAFTER_LEVEL_AUTO;
    const rafter_level last = is_free ? highest : RF_MIN(options->level, highest);
    rf_level_choice best = {RAFTER_LEVEL_NONE, INFINITY};
    for (rafter_level level = is_free ? RAFTER_LEVEL_SOURCE : RF_MAX(last, RAFTER_LEVEL_SOURCE);
         level <= last; level++) {
        const double seconds = seconds_per_run(level, options, size);
        if (seconds <= best.seconds)
            best = (rf_level_choice){level, seconds};
    }
    return best;
}
