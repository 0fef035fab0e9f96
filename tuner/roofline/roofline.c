#include "tuner/roofline/roofline.h"

#include "tuner/store/database.h"

#include <jansson.h>
#include <stdlib.h>

/* These are stored: a name never changes its meaning. */
static const char *const names[RF_FIGURE_COUNT] = {
    [RF_GLOBAL_BANDWIDTH] = "global_bandwidth",
    [RF_READ_BANDWIDTH] = "read_bandwidth",
    [RF_CACHE_BANDWIDTH] = "cache_bandwidth",
    [RF_LOCAL_BANDWIDTH] = "local_bandwidth",
    [RF_F32_RATE] = "f32_rate",
    [RF_F64_RATE] = "f64_rate",
    [RF_INTEGER_RATE] = "integer_rate",
    [RF_UNCOALESCED_BANDWIDTH] = "uncoalesced_bandwidth",
    [RF_NARROW_BANDWIDTH] = "narrow_bandwidth",
    [RF_STARVED_BANDWIDTH] = "starved_bandwidth",
    [RF_CONFLICTED_BANDWIDTH] = "conflicted_bandwidth",
    [RF_ONE_WORD_BANDWIDTH] = "one_word_bandwidth",
    [RF_CROWDED_BANDWIDTH] = "crowded_bandwidth",
    [RF_UNFUSED_RATE] = "unfused_rate",
    [RF_DIVERGENT_RATE] = "divergent_rate",
    [RF_STARVED_RATE] = "starved_rate",
    [RF_SCALAR_RATE] = "scalar_rate",
    [RF_LOCAL_OPERAND_RATE] = "local_operand_rate",
    [RF_CACHED_OPERAND_RATE] = "cached_operand_rate",
    [RF_CACHE_BYTES] = "cache_bytes",
    [RF_LAUNCH_SECONDS] = "launch_seconds",
    [RF_GROUP_SECONDS] = "group_seconds",
    [RF_ROUND_TRIP_SECONDS] = "round_trip_seconds",
    [RF_UNITS] = "units",
    [RF_UNIT_LANES] = "unit_lanes",
    [RF_UNIT_ITEMS] = "unit_items",
    [RF_UNIT_GROUPS] = "unit_groups",
    [RF_UNIT_REGISTERS] = "unit_registers",
    [RF_UNIT_LOCAL_BYTES] = "unit_local_bytes",
};

static char *format(const rf_roofline *roofline) {
    json_t *figures = json_object();
    for (int i = 0; i < RF_FIGURE_COUNT; i++)
        json_object_set_new(figures, names[i], json_real(roofline->of[i]));
    char *text = json_dumps(figures, JSON_REAL_PRECISION(10));
    json_decref(figures);
    return text;
}

bool rf_roofline_parse(const char *text, rf_roofline *roofline) {
    json_t *figures = json_loads(text, 0, nullptr);
    bool whole = true;
    for (int i = 0; i < RF_FIGURE_COUNT; i++) {
        roofline->of[i] = json_number_value(json_object_get(figures, names[i]));
        whole &= roofline->of[i] > 0 || (i == RF_F64_RATE && roofline->of[i] == 0);
    }
    json_decref(figures);
    return whole;
}

typedef struct lookup {
    const rafter_device_info *device;
    rf_roofline *roofline;
    bool found;
} lookup;

/* A CPU keeps its name when a container or a virtual machine is given other cores. */
static void consider(const rf_record *record, void *context) {
    lookup *search = context;
    if (record->roofline && strcmp(record->tuning.device, search->device->name) == 0 &&
        strcmp(record->tuning.driver, search->device->driver) == 0)
        search->found = rf_roofline_parse(record->roofline, search->roofline) &&
                        search->roofline->of[RF_UNITS] == search->device->compute_units;
}

rafter_status rf_roofline_obtain(rafter_device *device, bool measure_again, rf_roofline *roofline) {
    RF_TRY(rf_refuse_after_fork());
    lookup search = {&device->info, roofline, false};
    if (!measure_again)
        (void)rf_database_visit(consider, &search);
    if (search.found)
        return RAFTER_OK;
    RF_TRY(rf_roofline_measure(device, roofline));
    char *text = format(roofline);
    if (text)
        (void)rf_database_save(
            &(rf_record){{.device = device->info.name, .driver = device->info.driver}, text});
    free(text);
    return RAFTER_OK;
}
