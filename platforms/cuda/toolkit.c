#include "platforms/cuda/toolkit.h"

#include "base/file.h"
#include "platforms/library.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

constexpr int EARLIEST_MAJOR = 12;
constexpr int MAX_CAPABILITIES = 256;

struct rf_nvrtc rf_nvrtc;
struct rf_nvjitlink rf_nvjitlink;

/* `roots` are toolkits' folders, between colons. */
static void *open_under(const char *roots, const char *file) {
    static const char *const folders[] = {"lib64", "lib"};
    void *library = nullptr;
    for (const char *root = roots; !library && root && *root; root += *root == ':') {
        const int length = (int)strcspn(root, ":");
        for (size_t i = 0; !library && length > 0 && i < RF_COUNT(folders); i++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%.*s/%s/%s", length, root, folders[i], file);
            library = dlopen(path, RTLD_LAZY);
        }
        root += length;
    }
    return library;
}

void *rf_toolkit_open(const char *name, int major) {
    char file[64];
    snprintf(file, sizeof file, "lib%s.so.%d", name, major);
    void *library = open_under(getenv("CUDA_HOME"), file);
    if (!library)
        library = open_under("/usr/local/cuda", file);
    if (!library)
        library = dlopen(file, RTLD_LAZY);
    return library ? library : open_under(getenv("RAFTER_CUDA_PATH"), file);
}

#define SYMBOL(name, ...) {#name, &rf_nvrtc.name},

bool rf_nvrtc_load(int latest_major) {
    const rf_import imports[] = {RF_NVRTC_FUNCTIONS(SYMBOL){}};
    void *library = nullptr;
    for (int major = latest_major; !library && major >= EARLIEST_MAJOR; major--)
        library = rf_toolkit_open("nvrtc", major);
    struct link_map *loaded;
    if (!library || !rf_import_all(library, imports) ||
        dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0)
        return false;
    rf_nvrtc.nvrtcVersion(&rf_nvrtc.major, &rf_nvrtc.minor);
    snprintf(rf_nvrtc.folder, sizeof rf_nvrtc.folder, "%.*s", rf_folder_length(loaded->l_name),
             loaded->l_name);
    /* NVRTC asks for this one by name alone, which fails outside the loader's own folders. */
    char builtins[2 * PATH_MAX];
    snprintf(builtins, sizeof builtins, "%slibnvrtc-builtins.so.%d.%d", rf_nvrtc.folder,
             rf_nvrtc.major, rf_nvrtc.minor);
    (void)dlopen(builtins, RTLD_LAZY);
    return true;
}

bool rf_nvrtc_supports(int capability) {
    int count;
    int supported[MAX_CAPABILITIES];
    if (rf_nvrtc.nvrtcGetNumSupportedArchs(&count) || count > MAX_CAPABILITIES ||
        rf_nvrtc.nvrtcGetSupportedArchs(supported))
        return false;
    while (count > 0 && supported[count - 1] != capability)
        count--;
    return count > 0;
}

#define LINKER_SYMBOL(name, ...) {#name, &rf_nvjitlink.name},

static bool has_nvjitlink;

static void open_nvjitlink(void) {
    const rf_import imports[] = {RF_NVJITLINK_FUNCTIONS(LINKER_SYMBOL){}};
    unsigned major;
    unsigned minor;
    has_nvjitlink = rf_import_all(rf_toolkit_open("nvJitLink", rf_nvrtc.major), imports) &&
                    !rf_nvjitlink.nvJitLinkVersion(&major, &minor) && (int)minor >= rf_nvrtc.minor;
}

bool rf_nvjitlink_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_nvjitlink);
    return has_nvjitlink;
}
