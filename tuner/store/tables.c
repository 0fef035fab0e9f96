#include "tuner/store/tables.h"

#include "base/embedded.h"

#include <string.h>

bool rf_table_serves(const char *family, const rafter_device_info *device) {
    char by_width[64];
    snprintf(by_width, sizeof by_width, "CPU with %d-bit vectors", 32 * device->vector_lanes);
    return strncmp(device->name, family, strlen(family)) == 0 ||
           (device->type == RAFTER_DEVICE_CPU && strcmp(by_width, family) == 0);
}

static bool is_of_cuda(const char *driver) {
    return strncmp(driver, "CUDA ", strlen("CUDA ")) == 0;
}

bool rf_same_backend(const char *driver, const rafter_device_info *device) {
    return is_of_cuda(driver) == is_of_cuda(device->driver);
}

void rf_tables_visit(rf_record_visitor *visit, void *context) {
    json_t *objects = json_array();
    for (const rf_embedded_file *table = rf_table_files; table->name; table++)
        (void)rf_records_parse(table->name, table->text, objects);
    rf_record record;
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (rf_record_from_json(json_array_get(objects, i), &record) == RAFTER_OK)
            visit(&record, context);
    json_decref(objects);
}
