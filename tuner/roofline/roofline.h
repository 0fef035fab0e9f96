/* All that is known of a device's speed. */
#ifndef RF_ROOFLINE_H
#define RF_ROOFLINE_H

#include "platforms/device.h"

#include <rafter/roofline.h>

typedef enum rf_figure {
    /* The roofs */
    RF_GLOBAL_BANDWIDTH,
    RF_READ_BANDWIDTH,
    RF_CACHE_BANDWIDTH,
    RF_LOCAL_BANDWIDTH,
    RF_F32_RATE, /* these three in the order of rafter_arithmetic */
    RF_F64_RATE,
    RF_INTEGER_RATE,
    /* The memory roof's ceilings */
    RF_UNCOALESCED_BANDWIDTH,
    RF_NARROW_BANDWIDTH,
    RF_STARVED_BANDWIDTH,
    RF_CONFLICTED_BANDWIDTH,
    RF_ONE_WORD_BANDWIDTH,
    RF_CROWDED_BANDWIDTH,
    /* The compute roof's */
    RF_UNFUSED_RATE,
    RF_DIVERGENT_RATE,
    RF_STARVED_RATE,
    RF_SCALAR_RATE,
    RF_LOCAL_OPERAND_RATE,
    RF_CACHED_OPERAND_RATE,
    /* For the performance model */
    RF_CACHE_BYTES,
    RF_LAUNCH_SECONDS,
    RF_GROUP_SECONDS,      /* to start one more group */
    RF_ROUND_TRIP_SECONDS, /* to global memory */
    RF_UNITS,
    RF_UNIT_LANES, /* as in rf_unit */
    RF_UNIT_ITEMS,
    RF_UNIT_GROUPS,
    RF_UNIT_REGISTERS,
    RF_UNIT_LOCAL_BYTES,
    RF_FIGURE_COUNT
} rf_figure;

typedef struct rf_roofline {
    double of[RF_FIGURE_COUNT];
} rf_roofline;

rafter_status rf_roofline_measure(rafter_device *device, rf_roofline *roofline);

/* The kernels that it runs. The caller frees the text. */
rafter_status rf_write_probes(const rafter_device_info *device, rf_source *source);

/* From the database, or else measured and, if possible, stored. */
rafter_status rf_roofline_obtain(rafter_device *device, bool measure_again, rf_roofline *roofline);

/* From the JSON of a record. False if a figure is missing or impossible. */
bool rf_roofline_parse(const char *text, rf_roofline *roofline);

#endif
