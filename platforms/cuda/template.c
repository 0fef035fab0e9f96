#include "platforms/cuda/template.h"

#include "platforms/cuda/compile.h"
#include "platforms/cuda/ptx.h"
#include "platforms/cuda/toolkit.h"
#include "platforms/program.h"

#include <stdlib.h>

rafter_level rf_highest_level(const rafter_device *device) {
    if (device->backend->language != RF_CUDA_CPP || !rf_nvjitlink_load())
        return RAFTER_LEVEL_SOURCE;
    return device->unit.has_known_encoding ? RAFTER_LEVEL_CUBIN : RAFTER_LEVEL_PTX;
}

/* Also destroys the module. */
static rafter_status take_binary(const rf_template *t, rf_module *module, rf_bytes *binary) {
    const rafter_status status = t->device->backend->module_export(module, binary);
    t->device->backend->module_destroy(module);
    return status;
}

rafter_status rf_template_compile(rf_template *t, rafter_device *device, rf_source source,
                                  size_t count) {
    rf_module *module;
    *t = (rf_template){device, count, .max_registers = source.max_registers};
    source.stops_at_ptx = true;
    RF_TRY(rf_program_obtain(device, &source, &module));
    return take_binary(t, module, &t->compiled);
}

/* With the values, or else with markers, which are counted in `uses`. */
static rafter_status build(const rf_template *t, const float *values, uint32_t *uses,
                           rf_module **module) {
    const rf_cuda_binary compiled = rf_cuda_unpack(t->compiled.items);
    rf_draft ptx;
    RF_TRY(rf_draft_open(&ptx));
    rafter_status status = values ? rf_ptx_specialise(compiled.code, values, t->count, ptx.out)
                                  : rf_ptx_mark(compiled.code, uses, t->count, ptx.out);
    RF_TRY(rf_draft_close(&ptx));
    const rf_source source = {ptx.text, RF_PTX, t->max_registers, .entry = compiled.entry};
    if (!status)
        status = rf_program_obtain(t->device, &source, module);
    free(ptx.text);
    return status;
}

rafter_status rf_template_rewrite(const rf_template *t, const float *values, rf_module **module) {
    return build(t, values, nullptr, module);
}

rafter_status rf_template_assemble(rf_template *t) {
    uint32_t *uses = calloc(t->count, sizeof *uses);
    rf_module *module;
    rafter_status status = uses ? build(t, nullptr, uses, &module) : RF_OUT_OF_MEMORY();
    if (!status)
        status = take_binary(t, module, &t->assembled);
    if (!status)
        status =
            rf_cubin_map_make(&t->map, rf_cuda_unpack(t->assembled.items).code, uses, t->count);
    free(uses);
    return status;
}

rafter_status rf_template_patch(rf_template *t, const float *values, rf_module **module) {
    char *copy = malloc(t->assembled.count);
    if (!copy)
        return RF_OUT_OF_MEMORY();
    memcpy(copy, t->assembled.items, t->assembled.count);
    rf_cubin_patch(&t->map, (char *)rf_cuda_unpack(copy).code, values);
    const rafter_status status = t->device->backend->module_load(
        t->device->context, &(rf_source){.language = RF_PTX}, copy, t->assembled.count, module);
    free(copy);
    return status;
}

void rf_template_release(rf_template *t) {
    free(t->compiled.items);
    free(t->assembled.items);
    rf_cubin_map_release(&t->map);
    *t = (rf_template){};
}
