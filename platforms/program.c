/* A cache file holds its whole key, the driver's binary, and a CRC-32 of both. Its name is only a
 * hash of the key, so a collision or a stale file can cause a rebuild but never a wrong kernel. */
#include "platforms/program.h"

#include "base/embedded.h"

#include <pthread.h>
#include <stdlib.h>
#include <zlib.h>

constexpr int MAX_CACHE_FILE_BYTES = 256 << 20;

void rf_include_kernel(FILE *source, const char *name) {
    for (const rf_embedded_file *file = rf_kernel_files; file->name; file++) {
        if (strcmp(file->name, name) == 0) {
            fprintf(source, "#line 1 \"%s\"\n%s", name, file->text);
            return;
        }
    }
    fprintf(source, "#error \"%s is not embedded\"\n", name);
}

void rf_define_macros(FILE *source, const rf_macro *macros, size_t count) {
    for (const rf_macro *m = macros; m < macros + count; m++)
        fprintf(source, "#undef %s\n#define %s %d\n", m->name, m->name, m->value);
}

void rf_include_reals(FILE *source, const rafter_device *device, rafter_arithmetic type) {
    fprintf(source, "#define REAL_WORDS %d\n#define HAS_PTX %d\n", type == RAFTER_F64 ? 2 : 1,
            device->unit.has_ptx);
    rf_include_kernel(source, "prelude.cl");
    rf_include_kernel(source, "real.cl");
}

static uint32_t checksum(const char *data, size_t bytes) {
    return (uint32_t)crc32_z(0, (const Bytef *)data, bytes);
}

/* CPU drivers put the instruction set that they compile for in the device's name or version. */
static rafter_status make_key(const rafter_device_info *device, const rf_source *source,
                              rf_bytes *key) {
    const int length = asprintf(
        &key->items, "%s\n%s\n%s\n%d %d %d%s\n%s\n%s", device->backend, device->name,
        device->driver, (int)source->language, source->stops_at_ptx, source->max_registers,
        source->options ? source->options : "", source->entry ? source->entry : "", source->text);
    if (length < 0)
        return RF_OUT_OF_MEMORY();
    key->count = key->capacity = (size_t)length + 1;
    return RAFTER_OK;
}

static bool cache_path(const rf_bytes *key, char path[PATH_MAX]) {
    char name[64];
    snprintf(name, sizeof name, "programs/%08x%08lx", checksum(key->items, key->count),
             adler32_z(1, (const Bytef *)key->items, key->count));
    return rf_home_path(RF_HOME_CACHE, name, path);
}

static bool load(rafter_device *device, const rf_source *source, const rf_bytes *key,
                 const char *path, rf_module **module) {
    rf_bytes file = {};
    uint32_t stored;
    bool loaded = false;
    if (!rf_read_file(path, MAX_CACHE_FILE_BYTES, &file) &&
        file.count > key->count + sizeof stored) {
        const size_t end = file.count - sizeof stored;
        memcpy(&stored, file.items + end, sizeof stored);
        loaded = stored == checksum(file.items, end) &&
                 memcmp(file.items, key->items, key->count) == 0 &&
                 !device->backend->module_load(device->context, source, file.items + key->count,
                                               end - key->count, module);
    }
    free(file.items);
    return loaded;
}

/* Extends the key to a whole cache file. */
static rafter_status save(rafter_device *device, rf_module *module, rf_bytes *file,
                          const char *path) {
    RF_TRY(rf_make_parents(path)); /* first, because an export can cost as much as the build */
    RF_TRY(device->backend->module_export(module, file));
    const uint32_t sum = checksum(file->items, file->count);
    RF_TRY(RF_RESERVE(*file, file->count + sizeof sum));
    memcpy(file->items + file->count, &sum, sizeof sum);
    return rf_replace_file(path, file->items, file->count + sizeof sum);
}

static rafter_status load_or_build(rafter_device *device, const rf_source *source,
                                   bool worth_saving, rf_module **module) {
    *module = nullptr;
    if (!source->text)
        return RAFTER_OK;
    rf_bytes key;
    RF_TRY(make_key(&device->info, source, &key));
    char path[PATH_MAX];
    const bool has_cache = cache_path(&key, path);
    rafter_status status = RAFTER_OK;
    if (!has_cache || !load(device, source, &key, path, module)) {
        status = device->backend->module_build(device->context, source, module);
        if (!status && has_cache && worth_saving)
            (void)save(device, *module, &key, path);
    }
    free(key.items);
    return status;
}

rafter_status rf_program_obtain(rafter_device *device, const rf_source *source,
                                rf_module **module) {
    return load_or_build(device, source, true, module);
}

rafter_status rf_program_try(rafter_device *device, const rf_source *source, rf_module **module) {
    return load_or_build(device, source, false, module);
}

rafter_status rf_kernel_for_group(const rafter_device *device, rf_module *module, const char *name,
                                  size_t group, rf_kernel **kernel, size_t *limit) {
    rf_kernel_facts facts;
    RF_TRY(device->backend->kernel_create(device->context, module, name, kernel, &facts));
    const size_t largest = RF_MIN(facts.max_group_size, device->info.max_group_size);
    if (limit)
        *limit = largest;
    if (group > largest)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%s runs the kernel \"%s\" in groups of at most %zu, not %zu",
                       device->info.name, name, largest, group);
    return RAFTER_OK;
}

struct rf_build {
    pthread_t thread;
    rafter_device *device;
    const rf_source *source;
    rf_module *module;
    rafter_status status;
    char message[RF_MESSAGE_SIZE];
};

static void *run_build(void *argument) {
    rf_build *build = argument;
    build->status = rf_program_try(build->device, build->source, &build->module);
    snprintf(build->message, sizeof build->message, "%s", rf_error());
    return nullptr;
}

rafter_status rf_build_start(rafter_device *device, const rf_source *source, rf_build **build) {
    rf_build *started = calloc(1, sizeof *started);
    if (!started)
        return RF_OUT_OF_MEMORY();
    started->device = device;
    started->source = source;
    const int error = pthread_create(&started->thread, nullptr, run_build, started);
    if (error) {
        free(started);
        return RF_FAIL(RAFTER_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
    }
    *build = started;
    return RAFTER_OK;
}

rafter_status rf_build_finish(rf_build *build, rf_module **module) {
    pthread_join(build->thread, nullptr);
    const rafter_status status = build->status;
    if (status)
        rf_set_error("%s", build->message);
    *module = build->module;
    free(build);
    return status;
}
