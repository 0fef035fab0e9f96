/* Listing devices, and choosing one. */
#include "platforms/advice.h"
#include "platforms/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

/* CUDA's come first. Where one of them will do, no OpenCL driver is ever loaded. */
static rf_device_entry entries[2 * RF_MAX_DEVICES];
static size_t cuda_count, opencl_count;
static bool in_forked_child;

static void note_fork(void) {
    in_forked_child = true;
}

static void list_cuda(void) {
    pthread_atfork(nullptr, nullptr, note_fork);
    cuda_count = rf_cuda_backend.enumerate(entries, RF_MAX_DEVICES);
}

static void list_opencl(void) {
    if (!in_forked_child)
        opencl_count = rf_opencl_backend.enumerate(entries + cuda_count, RF_MAX_DEVICES);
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

const rf_device_entry *rf_device_entry_at(size_t index) {
    static pthread_once_t cuda_listed = PTHREAD_ONCE_INIT;
    static pthread_once_t opencl_listed = PTHREAD_ONCE_INIT;
    pthread_once(&cuda_listed, list_cuda);
    if (index < cuda_count)
        return &entries[index];
    pthread_once(&opencl_listed, list_opencl);
    return index < cuda_count + opencl_count ? &entries[index] : nullptr;
}

const rafter_device_info *rafter_device_at(size_t index) {
    const rf_device_entry *entry = rf_device_entry_at(index);
    return entry ? &entry->info : nullptr;
}

static size_t count_all(void) {
    (void)rf_device_entry_at(SIZE_MAX);
    return cuda_count + opencl_count;
}

const char *rafter_device_advice(void) {
    return rf_advise_on_gpus("/sys/bus/pci/devices", entries, count_all());
}

static bool is_number(const char *text, size_t number) {
    return *text && text[strspn(text, "0123456789")] == '\0' &&
           strtoul(text, nullptr, 10) == number;
}

static bool matches(size_t index, const char *spec) {
    const rafter_device_info *info = &entries[index].info;
    const size_t stem = strlen(info->backend);
    if (!*spec)
        return true;
    /* "4090" is part of a name, not an index. */
    if (strlen(spec) <= 2 && spec[strspn(spec, "0123456789")] == '\0')
        return is_number(spec, index);
    if (strcasecmp(spec, "cpu") == 0)
        return info->type == RAFTER_DEVICE_CPU;
    if (strcasecmp(spec, "gpu") == 0)
        return info->type == RAFTER_DEVICE_GPU;
    if (strncasecmp(spec, info->backend, stem) == 0 && (!spec[stem] || spec[stem] == ':'))
        return !spec[stem] || is_number(spec + stem + 1, (size_t)info->ordinal);
    return strcasestr(info->name, spec);
}

/* A GPU with memory of its own, then any GPU, then the rest; the larger within each. */
static long merit(const rafter_device_info *info) {
    const long class = info->type != RAFTER_DEVICE_GPU ? 0 : info->shares_host_memory ? 1 : 2;
    return (class << 20) + info->compute_units;
}

static rafter_status no_match(const char *spec) {
    if (count_all() == 0)
        rf_set_error("no device was found; install your GPU's OpenCL driver or, to run on the CPU, "
                     "PoCL (apt install pocl-opencl-icd)");
    else
        rf_set_error("no device matches \"%s\"; this machine has", spec);
    for (size_t i = 0; i < count_all(); i++)
        rf_set_error("%s%s %zu: %s (%s)", rf_error(), i ? "," : "", i, entries[i].info.name,
                     entries[i].info.backend);
    if (cuda_count == 0 && strncasecmp(spec, "cuda", strlen("cuda")) == 0)
        rf_set_error("%s. CUDA needs NVIDIA's driver and NVRTC, of version 12 or later, and a "
                     "process that was not forked after its parent started CUDA",
                     rf_error());
    else if (rafter_device_advice())
        rf_set_error("%s. %s", rf_error(), rafter_device_advice());
    return RAFTER_ERROR_NO_DEVICE;
}

rafter_status rf_device_find(const char *spec, rf_language preferred, size_t *index) {
    if (!spec)
        spec = getenv("RAFTER_DEVICE");
    if (!spec)
        spec = "";
    long best = -1;
    for (size_t i = 0; rf_device_entry_at(i); i++) {
        const long score =
            2 * merit(&entries[i].info) + (entries[i].backend->language == preferred);
        if (matches(i, spec) && score > best) {
            best = score;
            *index = i;
        }
        if (best >= 0 && i + 1 == cuda_count && preferred == RF_CUDA_CPP)
            break;
    }
    return best >= 0 ? RAFTER_OK : no_match(spec);
}

rafter_status rafter_device_find(const char *spec, size_t *index) {
    RF_REQUIRE(index);
    return rf_device_find(spec, RF_CUDA_CPP, index);
}
