#include "host/report/words.h"

#include "base/array.h"

#include <string.h>

const char *const device_type_names[3] = {
    [RAFTER_DEVICE_CPU] = "cpu", [RAFTER_DEVICE_GPU] = "gpu", [RAFTER_DEVICE_OTHER] = "other"};
const char *const arithmetic_names[3] = {
    [RAFTER_F32] = "f32", [RAFTER_F64] = "f64", [RAFTER_INTEGER] = "integer"};
const char *const rate_units[3] = {
    [RAFTER_F32] = "FLOP/s", [RAFTER_F64] = "FLOP/s", [RAFTER_INTEGER] = "OP/s"};
const char *const bound_names[2] = {[RAFTER_MEMORY_BOUND] = "memory",
                                    [RAFTER_COMPUTE_BOUND] = "compute"};
const char *const chain_names[2] = {[RAFTER_THRESHOLD_CHAIN] = "threshold",
                                    [RAFTER_TRADE_OFF_CHAIN] = "trade-off"};
const char *const standing_names[4] = {[RAFTER_COST_DECLARED] = "declared",
                                       [RAFTER_COST_BYTES_ASSUMED] = "bytes assumed",
                                       [RAFTER_COST_MISSING] = "missing",
                                       [RAFTER_COST_OVERSTATED] = "overstated"};

const char *describe_origin(rafter_origin origin, bool in_full) {
    static const char *const origins[][2] = {
        [RAFTER_ORIGIN_DEFAULT] = {"default", "the default, as nothing is tuned"},
        [RAFTER_ORIGIN_NEAREST] = {"nearest", "the nearest tuning"},
        [RAFTER_ORIGIN_SHIPPED] = {"shipped", "the shipped table"},
        [RAFTER_ORIGIN_DATABASE] = {"database", "your tuning database"},
        [RAFTER_ORIGIN_CALLER] = {"caller", "--config"},
    };
    return origins[origin][in_full];
}

const char *describe_ending(rafter_ending ending, bool in_full) {
    static const char *const endings[][2] = {
        [RAFTER_ENDED_BY_BUDGET] = {"budget", "at the end of its budget; run it again to go on"},
        [RAFTER_ENDED_AT_ROOF] = {"roof",
                                  "as the roofline shows that no other configuration can win"},
        [RAFTER_ENDED_COMPLETE] = {"complete", "with every configuration tried"},
        [RAFTER_ENDED_BY_CALLER] = {"interrupted", "by a signal; run it again to go on"},
    };
    return endings[ending][in_full];
}

bool is_diagnosed(const rafter_explanation *explanation) {
    return explanation->cost < RAFTER_COST_MISSING;
}

amount in_units(double value, const char *unit) {
    static const char *const prefixes[] = {"n", "µ", "m", "", "k", "M", "G", "T", "P"};
    size_t prefix = 3;
    /* Times stay in seconds, and all else is at least whole. */
    const bool is_time = strcmp(unit, "s") == 0;
    for (; is_time && value > 0 && value < 0.9995 && prefix > 0; prefix--)
        value *= 1000;
    for (; !is_time && value >= 999.5 && prefix + 1 < RF_COUNT(prefixes); prefix++)
        value /= 1000;
    amount result;
    snprintf(result.text, sizeof result.text, "%.*f %s%s",
             value >= 99.95   ? 0
             : value >= 9.995 ? 1
                              : 2,
             value, prefixes[prefix], unit);
    return result;
}
