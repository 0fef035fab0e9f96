/* The shipped tables: JSON lines, each as `rafter tune --json` prints it. */
#include "tuner/store.h"

#include "base/embedded.h"

#include <jansson.h>
#include <rafter/tune.h>
#include <stdio.h>
#include <string.h>

/* A line names a family: the start of a GPU's name, or CPUs by the width of their vectors. */
static bool is_for(const rafter_device_info *device, const char *family) {
    if (device->type != RAFTER_DEVICE_CPU)
        return strncmp(device->name, family, strlen(family)) == 0;
    char own[64];
    snprintf(own, sizeof own, "CPU with %d-bit vectors", 32 * device->vector_lanes);
    return strcmp(own, family) == 0;
}

void rf_visit_tables(const rafter_device_info *device, rf_tuning_visitor *visit, void *context) {
    for (const rf_embedded_file *table = rf_table_files; table->name; table++) {
        for (const char *line = table->text; *line; line += strspn(line, "\n")) {
            const size_t length = strcspn(line, "\n");
            json_t *record = json_loadb(line, length, 0, NULL);
            rf_tuning tuning;
            if (json_unpack(record, "{s:s, s:s, s:s, s:s, s:i, s:s, s:F}", "device", &tuning.device,
                            "driver", &tuning.driver, "operation", &tuning.operation, "problem",
                            &tuning.problem, "kernel_version", &tuning.kernel_version,
                            "configuration", &tuning.configuration, "seconds",
                            &tuning.seconds) == 0 &&
                is_for(device, tuning.device))
                visit(&tuning, context);
            json_decref(record);
            line += length;
        }
    }
}

static void count(const rf_tuning *tuning, void *total) {
    (void)tuning;
    ++*(size_t *)total;
}

void rafter_count_tunings(const rafter_device_info *device, size_t *stored, size_t *shipped) {
    *stored = *shipped = 0;
    rf_visit_database(device, count, stored);
    rf_visit_tables(device, count, shipped);
}
