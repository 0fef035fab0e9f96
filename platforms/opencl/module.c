/* Building, exporting and loading OpenCL programs. */
#include "platforms/build_log.h"
#include "platforms/opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>

static void append_build_log(cl_program program, cl_device_id device, const char *source) {
    size_t bytes = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
    char *log = calloc(bytes + 1, 1);
    rf_draft placed;
    if (log && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, nullptr) &&
        !rf_draft_open(&placed)) {
        rf_write_build_log(placed.out, log, source);
        if (rf_draft_close(&placed) == RAFTER_OK)
            rf_set_error("%s:\n%s", rf_error(), placed.text);
        free(placed.text);
    }
    free(log);
}

static rafter_status compile(cl_program program, cl_device_id device, const rf_source *source) {
    char cap[64] = "";
    if (source->max_registers > 0)
        snprintf(cap, sizeof cap, " -DREGISTERS_CAPPED -cl-nv-maxrregcount=%d",
                 source->max_registers);
    /* -w, because some drivers print their count of warnings on standard error. */
    char *options;
    if (asprintf(&options, "-w %s%s%s", source->options ? "-cl-kernel-arg-info " : "-cl-std=CL1.2",
                 source->options ? source->options : "", cap) < 0)
        return RF_OUT_OF_MEMORY();
    const rafter_status status =
        RF_CL(clBuildProgram, program, 1, &device, options, nullptr, nullptr);
    free(options);
    return status;
}

/* Takes over `program`. */
static rafter_status build(cl_program program, cl_device_id device, const rf_source *source,
                           rf_module **module) {
    const rafter_status status = compile(program, device, source);
    if (status) {
        append_build_log(program, device, source->text);
        clReleaseProgram(program);
        return status;
    }
    *module = (rf_module *)program;
    return RAFTER_OK;
}

rafter_status rf_opencl_module_build(rf_context *context, const rf_source *source,
                                     rf_module **module) {
    const rf_opencl_context *cl = (rf_opencl_context *)context;
    const char *text = source->text;
    cl_int code;
    cl_program program = clCreateProgramWithSource(cl->context, 1, &text, nullptr, &code);
    RF_TRY(rf_opencl_check(code, "clCreateProgramWithSource"));
    return build(program, cl->device, source, module);
}

rafter_status rf_opencl_module_load(rf_context *context, const rf_source *source,
                                    const void *binary, size_t bytes, rf_module **module) {
    const rf_opencl_context *cl = (rf_opencl_context *)context;
    const unsigned char *data = binary;
    cl_int code;
    cl_program program =
        clCreateProgramWithBinary(cl->context, 1, &cl->device, &bytes, &data, nullptr, &code);
    RF_TRY(rf_opencl_check(code, "clCreateProgramWithBinary"));
    return build(program, cl->device, source, module);
}

rafter_status rf_opencl_module_export(rf_module *module, rf_bytes *binary) {
    cl_program program = (cl_program)module;
    size_t bytes;
    RF_TRY(
        RF_CL(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, nullptr));
    RF_TRY(RF_RESERVE(*binary, binary->count + bytes));
    char *end = binary->items + binary->count;
    RF_TRY(RF_CL(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof end, &end, nullptr));
    binary->count += bytes;
    return RAFTER_OK;
}

void rf_opencl_module_destroy(rf_module *module) {
    if (module)
        clReleaseProgram((cl_program)module);
}
