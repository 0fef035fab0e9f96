#include "host/cli/arrays.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

bool can_be_read_twice(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

shape_text describe_shape(const rafter_shape *shape) {
    shape_text result = {"a scalar"};
    for (int i = 0, length = 0; i < shape->dimensions; i++)
        length += sprintf(result.text + length, "%s%" PRId64, i > 0 ? " x " : "", shape->sizes[i]);
    return result;
}

json_t *shape_as_json(const rafter_shape *shape) {
    json_t *sizes = json_array();
    for (int i = 0; i < shape->dimensions; i++)
        json_array_append_new(sizes, json_integer(shape->sizes[i]));
    return sizes;
}

size_t value_count(const rafter_shape *shape) {
    size_t count = 1;
    for (int i = 0; i < shape->dimensions; i++)
        count *= (size_t)shape->sizes[i];
    return count;
}

rafter_status check_room(const rafter_device *device, const char *path, const char *work,
                         const size_t bytes[], size_t count) {
    const rafter_device_info *info = rafter_device_describe(device);
    double all = 0;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        all += (double)bytes[i];
        largest = fmax(largest, (double)bytes[i]);
    }
    const bool fits = all <= (double)info->global_bytes;
    if (fits && largest <= (double)info->max_buffer_bytes)
        return RAFTER_OK;
    return RF_FAIL(
        RAFTER_ERROR_MEMORY, "%s: the %s needs at least %s%s, and %s has %s", path, work,
        in_units(fits ? largest : all, "B").text, fits ? " in one buffer" : "", info->name,
        in_units((double)(fits ? info->max_buffer_bytes : info->global_bytes), "B").text);
}

rafter_status upload(transfer *data, rafter_device *device, const void *x, size_t x_bytes,
                     size_t y_bytes) {
    data->y_bytes = y_bytes;
    RF_TRY(from_library(rafter_buffer_create(device, x_bytes, &data->x)));
    RF_TRY(from_library(rafter_buffer_create(device, y_bytes, &data->y)));
    return from_library(rafter_buffer_write(data->x, 0, x, x_bytes));
}

rafter_status download(transfer *data) {
    data->result = malloc(data->y_bytes + 1);
    if (!data->result)
        return RF_OUT_OF_MEMORY();
    return from_library(rafter_buffer_read(data->y, 0, data->result, data->y_bytes));
}

void release_transfer(transfer *data) {
    free(data->result);
    rafter_buffer_destroy(data->y);
    rafter_buffer_destroy(data->x);
}
