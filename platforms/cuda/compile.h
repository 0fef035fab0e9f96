/* From source to machine code, with the toolkit alone: it needs no GPU and no driver. */
#ifndef RF_CUDA_COMPILE_H
#define RF_CUDA_COMPILE_H

#include "platforms/backend.h"

/* Each writes a packed rf_cuda_binary. NVRTC must be loaded, and for PTX nvJitLink. */
rafter_status rf_cuda_compile(const rf_source *source, int capability, FILE *binary);
rafter_status rf_cuda_assemble(const rf_source *source, int capability, FILE *binary);

typedef struct rf_cuda_binary {
    const char *entry;        /* the symbol of the source's entry, or "" */
    const char *signature;    /* a symbol that spells its arguments: see signature.cuh */
    uint32_t local_arguments; /* a bit for each */
    const char *log;          /* with the assembler's report on each function */
    const char *code;         /* a cubin, or the PTX at which the source stops */
    size_t code_bytes;
} rf_cuda_binary;

void rf_cuda_pack(const rf_cuda_binary *binary, FILE *out);

/* Points into `packed`. */
rf_cuda_binary rf_cuda_unpack(const char *packed);

/* Of the entry or, without one, the most of any function. */
rafter_usage rf_cuda_usage(const rf_cuda_binary *binary);

/* The entry's arguments. */
void rf_cuda_describe_arguments(const rf_cuda_binary *binary, rf_kernel_facts *facts);

#endif
