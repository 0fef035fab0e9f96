/* Building, exporting and loading CUDA modules, and finding their kernels. */
#include "platforms/cuda/compile.h"
#include "platforms/cuda/cuda.h"

#include <stdlib.h>
#include <string.h>

typedef struct loaded {
    const rf_cuda_device *device;
    void *handle;
    rf_cuda_binary binary; /* points into: */
    size_t bytes;
    char packed[];
} loaded;

rafter_status rf_cuda_module_load(rf_context *context, const rf_source *source, const void *binary,
                                  size_t bytes, rf_module **module) {
    loaded *made = malloc(sizeof *made + bytes);
    if (!made)
        return RF_OUT_OF_MEMORY();
    *made = (loaded){.device = (rf_cuda_device *)context, .bytes = bytes};
    made->binary = rf_cuda_unpack(memcpy(made->packed, binary, bytes));
    const rafter_status status = source->stops_at_ptx ? RAFTER_OK
                                                      : RF_CU_ON(context, cuModuleLoadData,
                                                                 &made->handle, made->binary.code);
    if (status)
        free(made);
    else
        *module = (rf_module *)made;
    return status;
}

rafter_status rf_cuda_module_build(rf_context *context, const rf_source *source,
                                   rf_module **module) {
    rf_draft binary;
    RF_TRY(rf_draft_open(&binary));
    rafter_status status =
        rf_cuda_compile(source, ((rf_cuda_device *)context)->capability, binary.out);
    RF_TRY(rf_draft_close(&binary));
    if (!status)
        status = rf_cuda_module_load(context, source, binary.text, binary.length, module);
    free(binary.text);
    return status;
}

rafter_status rf_cuda_module_export(rf_module *module, rf_bytes *binary) {
    const loaded *cuda = (loaded *)module;
    RF_TRY(RF_RESERVE(*binary, binary->count + cuda->bytes));
    memcpy(binary->items + binary->count, cuda->packed, cuda->bytes);
    binary->count += cuda->bytes;
    return RAFTER_OK;
}

void rf_cuda_module_destroy(rf_module *module) {
    loaded *cuda = (loaded *)module;
    if (cuda)
        rf_cuda_release(cuda->device, rf_cuda.cuModuleUnload, cuda->handle);
    free(cuda);
}

rafter_usage rf_cuda_module_usage(const rf_module *module) {
    return rf_cuda_usage(&((const loaded *)module)->binary);
}

/* A launch gets over 48 KB of shared memory only if its function was allowed that. */
static rafter_status find_function(const loaded *module, const char *name, void **function,
                                   int *max_group_size) {
    const int code = rf_cuda.cuModuleGetFunction(
        function, module->handle, *module->binary.entry ? module->binary.entry : name);
    if (code == CUDA_ERROR_NOT_FOUND)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "the source has no kernel named \"%s\"", name);
    RF_TRY(rf_cuda_check(code, "cuModuleGetFunction"));
    int fixed_bytes;
    RF_TRY(RF_CU(cuFuncGetAttribute, &fixed_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, *function));
    RF_TRY(RF_CU(cuFuncSetAttribute, *function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 module->device->local_bytes - fixed_bytes));
    return RF_CU(cuFuncGetAttribute, max_group_size, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                 *function);
}

rafter_status rf_cuda_kernel_create(rf_context *context, rf_module *module, const char *name,
                                    rf_kernel **kernel, rf_kernel_facts *facts) {
    const loaded *cuda = (loaded *)module;
    void *function = nullptr;
    int max_group_size = 0;
    rf_cuda_enter(context);
    RF_TRY(rf_cuda_leave(find_function(cuda, name, &function, &max_group_size)));
    *kernel = function;
    *facts = (rf_kernel_facts){.max_group_size = (size_t)max_group_size};
    rf_cuda_describe_arguments(&cuda->binary, facts);
    return RAFTER_OK;
}
