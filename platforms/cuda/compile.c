#include "platforms/cuda/compile.h"

#include "platforms/build_log.h"
#include "platforms/cuda/toolkit.h"
#include "platforms/cuda/translate.h"
#include "platforms/program.h"

#include <stdlib.h>

#define FIRST_LINE "#line 1 \"<source>\"\n"

typedef RF_ARRAY(const char *) strings;

typedef struct build {
    const rf_source *source;
    int capability;
    bool unfused;
    uint32_t local_arguments;
    rf_draft text, command; /* cut up in place, into: */
    strings headers, header_names, options;
    char *entry, *signature; /* the expressions of those names */
    void *program;
    char *log;
} build;

/* The source */

/* In a namespace, OpenCL's types and functions hide CUDA's of the same names. */
static void write_opencl(build *b) {
    FILE *out = b->text.out;
    fputs("namespace opencl {\n", out);
    rf_include_kernel(out, "cuda/vectors.cuh");
    rf_include_kernel(out, "cuda/builtins.cuh");
    rf_include_kernel(out, "cuda/shifts.cuh");
    fputs(FIRST_LINE, out);
    b->local_arguments = rf_cuda_translate(out, b->source->text, b->source->entry);
    fputs("\n}\n", out);
}

/* The semicolon keeps an unfinished line from spilling into the names that NVRTC appends. */
static void write_cpp(FILE *out, const char *text) {
    const int length = (int)strcspn(text, RF_NEXT_HEADER);
    fprintf(out, FIRST_LINE "%.*s\n;%s", length, text, text + length);
}

static rafter_status write_text(build *b) {
    RF_TRY(rf_draft_open(&b->text));
    if (b->source->entry)
        rf_include_kernel(b->text.out, "cuda/signature.cuh");
    if (b->source->language == RF_OPENCL_C)
        write_opencl(b);
    else
        write_cpp(b->text.out, b->source->text);
    RF_TRY(rf_draft_close(&b->text));
    for (char *rest = b->text.text; strsep(&rest, RF_NEXT_HEADER) && rest;) {
        RF_TRY(RF_APPEND(b->header_names, strsep(&rest, "\n")));
        RF_TRY(RF_APPEND(b->headers, rest ? rest : ""));
    }
    return RAFTER_OK;
}

/* The options */

/* Those of OpenCL that only permit an optimisation may go unheeded. */
static const char *from_opencl(const char *option) {
    static const char *const equals[][2] = {{"-cl-fast-relaxed-math", "--use_fast_math"},
                                            {"-cl-denorms-are-zero", "--ftz=true"},
                                            {"-cl-unsafe-math-optimizations", ""},
                                            {"-cl-finite-math-only", ""},
                                            {"-cl-no-signed-zeros", ""},
                                            {"-cl-mad-enable", ""},
                                            {"-cl-std=CL1.2", ""}};
    for (size_t i = 0; i < RF_COUNT(equals); i++)
        if (strcmp(option, equals[i][0]) == 0)
            return equals[i][1];
    return option;
}

/* A line for each. */
static void write_own_options(const build *b, FILE *out) {
    const rf_source *source = b->source;
    const char *given = source->options ? source->options : "";
    fputs("--ptxas-options=-v\n", out);
    /* A hit in NVRTC's own cache, which came with 12.9, would lose the assembler's report. */
    if (100 * rf_nvrtc.major + rf_nvrtc.minor >= 1209)
        fputs("--no-cache\n", out);
    if (!strstr(given, " -arch") && !strstr(given, " --gpu-architecture"))
        fprintf(out, "--gpu-architecture=%s_%d\n", source->stops_at_ptx ? "compute" : "sm",
                b->capability);
    if (source->max_registers > 0)
        fprintf(out, "-DREGISTERS_CAPPED\n--maxrregcount=%d\n", source->max_registers);
    if (source->language == RF_CUDA_CPP) {
        fprintf(out, "-I%s../include\n-I%s../include/cccl\n", rf_nvrtc.folder, rf_nvrtc.folder);
        return;
    }
    /* The warnings are of what C allows. */
    fprintf(out,
            "--device-as-default-execution-space\n"
            "--diag-suppress=68,83,161,174,177,186,550,1835,2361\n-DRF_UNFUSED=%d\n%s",
            b->unfused, b->unfused ? "--fmad=false\n" : "");
}

static rafter_status write_options(build *b) {
    RF_TRY(rf_draft_open(&b->command));
    write_own_options(b, b->command.out);
    bool in_quotes = false;
    for (const char *c = b->source->options; c && *c; c++) {
        in_quotes ^= *c == '"';
        fputc(*c == ' ' && !in_quotes ? '\n' : *c, b->command.out);
    }
    RF_TRY(rf_draft_close(&b->command));
    for (char *rest = b->command.text; rest;) {
        const char *option = strsep(&rest, "\n");
        option = b->source->language == RF_OPENCL_C ? from_opencl(option) : option;
        if (*option)
            RF_TRY(RF_APPEND(b->options, option));
    }
    return RAFTER_OK;
}

/* Compiling */

static rafter_status name_entry(build *b) {
    const char *scope = b->source->language == RF_OPENCL_C ? "opencl::" : "";
    if (asprintf(&b->entry, "%s%s", scope, b->source->entry) < 0 ||
        asprintf(&b->signature, "&rf_signature<decltype(rf_codes_of(%s))>", b->entry) < 0 ||
        rf_nvrtc.nvrtcAddNameExpression(b->program, b->entry) ||
        rf_nvrtc.nvrtcAddNameExpression(b->program, b->signature))
        return RF_OUT_OF_MEMORY();
    return RAFTER_OK;
}

/* Errors in the source come before those in the names that were asked for. */
static rafter_status refuse(const build *b) {
    const char *in_names = strstr(b->log, "__nv_name_map(");
    const char *first_error = strstr(b->log, "error");
    if (in_names && first_error > in_names)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "KernelName: the source has no kernel named \"%s\"",
                       b->source->entry);
    rf_draft log;
    RF_TRY(rf_draft_open(&log));
    rf_write_nvrtc_log(log.out, b->log);
    RF_TRY(rf_draft_close(&log));
    const bool is_translated = b->source->entry && b->source->language == RF_OPENCL_C;
    rf_set_error("NVRTC failed%s:\n%s",
                 is_translated ? " (through CUDA, only a part of OpenCL C is known)" : "",
                 log.text);
    free(log.text);
    return RAFTER_ERROR_DEVICE;
}

static const char *symbol_of(const build *b, const char *expression) {
    const char *symbol = "";
    if (expression)
        rf_nvrtc.nvrtcGetLoweredName(b->program, expression, &symbol);
    return symbol;
}

static rafter_status pack(const build *b, FILE *binary) {
    const bool is_ptx = b->source->stops_at_ptx;
    size_t bytes = 0;
    (is_ptx ? rf_nvrtc.nvrtcGetPTXSize : rf_nvrtc.nvrtcGetCUBINSize)(b->program, &bytes);
    if (bytes == 0)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "CompilerOptions: they give no machine code; name an sm_ architecture");
    char *code = malloc(bytes);
    if (!code)
        return RF_OUT_OF_MEMORY();
    (is_ptx ? rf_nvrtc.nvrtcGetPTX : rf_nvrtc.nvrtcGetCUBIN)(b->program, code);
    rf_cuda_pack(&(rf_cuda_binary){symbol_of(b, b->entry), symbol_of(b, b->signature),
                                   b->local_arguments, b->log, code, bytes},
                 binary);
    free(code);
    return RAFTER_OK;
}

static rafter_status run(build *b, FILE *binary) {
    RF_TRY(write_text(b));
    RF_TRY(write_options(b));
    if (rf_nvrtc.nvrtcCreateProgram(&b->program, b->text.text, "<source>", (int)b->headers.count,
                                    b->headers.items, b->header_names.items))
        return RF_OUT_OF_MEMORY();
    if (b->source->entry)
        RF_TRY(name_entry(b));
    const int failed =
        rf_nvrtc.nvrtcCompileProgram(b->program, (int)b->options.count, b->options.items);
    size_t bytes = 0;
    rf_nvrtc.nvrtcGetProgramLogSize(b->program, &bytes);
    b->log = calloc(bytes + 1, 1);
    if (!b->log)
        return RF_OUT_OF_MEMORY();
    rf_nvrtc.nvrtcGetProgramLog(b->program, b->log);
    return failed ? refuse(b) : pack(b, binary);
}

static void release(build *b) {
    if (b->program)
        rf_nvrtc.nvrtcDestroyProgram(&b->program);
    void *const blocks[] = {
        b->text.text,     b->command.text, b->headers.items, b->header_names.items,
        b->options.items, b->entry,        b->signature,     b->log};
    for (size_t i = 0; i < RF_COUNT(blocks); i++)
        free(blocks[i]);
}

/* Rafter's own sources all turn contraction off. Of a user's, only a first build can tell. */
rafter_status rf_cuda_compile(const rf_source *source, int capability, FILE *binary) {
    if (source->language == RF_PTX)
        return rf_cuda_assemble(source, capability, binary);
    for (bool unfused = !source->entry;; unfused = true) {
        build b = {.source = source, .capability = capability, .unfused = unfused};
        const rafter_status status = run(&b, binary);
        const bool again = status && !unfused && b.log && strstr(b.log, RF_WANTS_UNFUSED);
        release(&b);
        if (!again)
            return status;
    }
}
