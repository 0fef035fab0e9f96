/* From PTX to machine code, with nvJitLink alone. */
#include "platforms/cuda/compile.h"
#include "platforms/cuda/toolkit.h"

#include <stdlib.h>
#include <string.h>

static rafter_status read_log(void *linker, bool of_errors, char **log) {
    size_t bytes = 0;
    (of_errors ? rf_nvjitlink.nvJitLinkGetErrorLogSize
               : rf_nvjitlink.nvJitLinkGetInfoLogSize)(linker, &bytes);
    *log = calloc(bytes + 1, 1);
    if (!*log)
        return RF_OUT_OF_MEMORY();
    (of_errors ? rf_nvjitlink.nvJitLinkGetErrorLog : rf_nvjitlink.nvJitLinkGetInfoLog)(linker,
                                                                                       *log);
    return of_errors ? RF_FAIL(RAFTER_ERROR_DEVICE, "nvJitLink failed:\n%s", *log) : RAFTER_OK;
}

static rafter_status pack(void *linker, const rf_source *source, const char *log, FILE *out) {
    size_t bytes = 0;
    rf_nvjitlink.nvJitLinkGetLinkedCubinSize(linker, &bytes);
    char *cubin = malloc(bytes);
    if (!cubin)
        return RF_OUT_OF_MEMORY();
    rf_nvjitlink.nvJitLinkGetLinkedCubin(linker, cubin);
    rf_cuda_pack(&(rf_cuda_binary){source->entry ? source->entry : "", "", 0, log, cubin, bytes},
                 out);
    free(cubin);
    return RAFTER_OK;
}

rafter_status rf_cuda_assemble(const rf_source *source, int capability, FILE *binary) {
    constexpr int PTX_INPUT = 2;
    char architecture[32];
    char cap[32];
    snprintf(architecture, sizeof architecture, "-arch=sm_%d", capability);
    snprintf(cap, sizeof cap, "-maxrregcount=%d", source->max_registers);
    const char *options[] = {architecture, "-no-cache", "-Xptxas=-v", cap};
    void *linker = nullptr;
    char *log = nullptr;
    const bool failed = rf_nvjitlink.nvJitLinkCreate(
                            &linker, RF_COUNT(options) - !source->max_registers, options) ||
                        rf_nvjitlink.nvJitLinkAddData(linker, PTX_INPUT, source->text,
                                                      strlen(source->text) + 1, "<ptx>") ||
                        rf_nvjitlink.nvJitLinkComplete(linker);
    if (!linker)
        return RF_OUT_OF_MEMORY();
    rafter_status status = read_log(linker, failed, &log);
    if (!status)
        status = pack(linker, source, log, binary);
    rf_nvjitlink.nvJitLinkDestroy(&linker);
    free(log);
    return status;
}
