/* Finding, choosing and opening devices. */
#include "platforms/device.h"

#include "platforms/advice.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_DEVICES = 64 };

static const rf_backend *const backends[] = {&rf_opencl_backend};

static pthread_once_t enumerated = PTHREAD_ONCE_INIT;
static rf_device_entry entries[MAX_DEVICES];
static size_t entry_count;
static bool in_forked_child;

static void note_fork(void) {
    in_forked_child = true;
}

static void enumerate(void) {
    pthread_atfork(NULL, NULL, note_fork);
    for (size_t i = 0; i < RF_COUNT(backends); i++)
        entry_count += backends[i]->enumerate(entries + entry_count, MAX_DEVICES - entry_count);
}

bool rf_forked(void) {
    return in_forked_child;
}

rafter_status rf_refuse_after_fork(void) {
    if (rf_forked())
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "this process was forked after its parent loaded a GPU driver, which cannot "
                       "be inherited; spawn workers instead, or fork before using Rafter");
    return RAFTER_OK;
}

const rafter_device_info *rafter_device_at(size_t index) {
    pthread_once(&enumerated, enumerate);
    return index < entry_count ? &entries[index].info : NULL;
}

const char *rafter_device_advice(void) {
    pthread_once(&enumerated, enumerate);
    return rf_advise_on_gpus("/sys/bus/pci/devices", entries, entry_count);
}

static bool matches(size_t index, const char *spec) {
    const rafter_device_info *info = &entries[index].info;
    if (!*spec)
        return true;
    /* "4090" is part of a name, not an index. */
    if (strlen(spec) <= 2 && spec[strspn(spec, "0123456789")] == '\0')
        return strtoul(spec, NULL, 10) == index;
    if (strcasecmp(spec, "cpu") == 0)
        return info->type == RAFTER_DEVICE_CPU;
    if (strcasecmp(spec, "gpu") == 0)
        return info->type == RAFTER_DEVICE_GPU;
    return strcasecmp(spec, info->backend) == 0 || strcasestr(info->name, spec);
}

/* A GPU with memory of its own, then any GPU, then the rest; the larger within each. */
static long merit(const rafter_device_info *info) {
    const long class = info->type != RAFTER_DEVICE_GPU ? 0 : info->shares_host_memory ? 1 : 2;
    return (class << 20) + info->compute_units;
}

rafter_status rafter_device_find(const char *spec, size_t *index) {
    RF_REQUIRE(index);
    if (!spec)
        spec = getenv("RAFTER_DEVICE");
    if (!spec)
        spec = "";
    long best = -1;
    for (size_t i = 0; rafter_device_at(i); i++) {
        if (matches(i, spec) && merit(&entries[i].info) > best) {
            best = merit(&entries[i].info);
            *index = i;
        }
    }
    if (best >= 0)
        return RAFTER_OK;

    if (entry_count == 0)
        rf_set_error("no OpenCL device was found; install your GPU's OpenCL driver or, to run on "
                     "the CPU, PoCL (apt install pocl-opencl-icd)");
    else
        rf_set_error("no device matches \"%s\"; this machine has", spec);
    for (size_t i = 0; i < entry_count; i++)
        rf_set_error("%s%s %zu: %s", rf_error(), i ? "," : "", i, entries[i].info.name);
    const char *advice = rafter_device_advice();
    if (advice)
        rf_set_error("%s. %s", rf_error(), advice);
    return RAFTER_ERROR_NO_DEVICE;
}

rafter_status rafter_device_open(const char *spec, rafter_device **device) {
    RF_REQUIRE(device);
    *device = NULL;
    RF_TRY(rf_refuse_after_fork());
    size_t index;
    RF_TRY(rafter_device_find(spec, &index));
    const rf_device_entry *entry = &entries[index];

    rafter_device *opened = calloc(1, sizeof *opened);
    if (!opened)
        return RF_OUT_OF_MEMORY();
    opened->info = entry->info;
    opened->index = index;
    opened->unit = entry->unit;
    opened->backend = entry->backend;
    opened->references = 1;
    rafter_status status = entry->backend->context_create(entry, &opened->context);
    if (!status)
        status = entry->backend->queue_create(opened->context, false, &opened->queue);
    if (status)
        rafter_device_close(opened);
    else
        *device = opened;
    return status;
}

rafter_device *rf_device_retain(rafter_device *device) {
    device->references++;
    return device;
}

void rafter_device_close(rafter_device *device) {
    if (!device || rf_forked() || --device->references > 0)
        return;
    device->backend->queue_destroy(device->queue);
    device->backend->context_destroy(device->context);
    free(device);
}

const rafter_device_info *rafter_device_describe(const rafter_device *device) {
    return &device->info;
}
