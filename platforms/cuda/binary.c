/* What a compiled binary says of itself. */
#include "base/pack.h"
#include "platforms/cuda/compile.h"

#include <stdlib.h>

void rf_cuda_pack(const rf_cuda_binary *binary, FILE *out) {
    rf_pack(out, binary->entry, strlen(binary->entry));
    rf_pack(out, binary->signature, strlen(binary->signature));
    rf_pack(out, &binary->local_arguments, sizeof binary->local_arguments);
    rf_pack(out, binary->log, strlen(binary->log));
    rf_pack(out, binary->code, binary->code_bytes);
}

rf_cuda_binary rf_cuda_unpack(const char *packed) {
    rf_cuda_binary binary = {.entry = rf_unpack(&packed, nullptr)};
    binary.signature = rf_unpack(&packed, nullptr);
    binary.local_arguments = *(const uint32_t *)rf_unpack(&packed, nullptr);
    binary.log = rf_unpack(&packed, nullptr);
    binary.code = rf_unpack(&packed, &binary.code_bytes);
    return binary;
}

/* The largest number that stands before `words`, from `text` up to `end`. */
static int most_of(const char *text, const char *end, const char *words) {
    long most = 0;
    for (const char *found = text; (found = strstr(found, words)) && found < end; found++) {
        const char *number = found;
        while (number > text && number[-1] >= '0' && number[-1] <= '9')
            number--;
        most = RF_MAX(most, strtol(number, nullptr, 10));
    }
    return (int)most;
}

/* The assembler reports on each kernel in turn, and then on the functions that it calls. */
rafter_usage rf_cuda_usage(const rf_cuda_binary *binary) {
    static const char heading[] = "Compiling entry function '";
    const size_t length = strlen(binary->entry);
    const char *start = binary->log;
    const char *end = start + strlen(start);
    for (const char *found = start; length > 0 && (found = strstr(found, heading));) {
        found += strlen(heading);
        if (start != binary->log) {
            end = found;
            break;
        }
        if (strncmp(found, binary->entry, length) == 0 && found[length] == '\'')
            start = found;
    }
    return (rafter_usage){.registers = most_of(start, end, " registers"),
                          .spill_store_bytes = most_of(start, end, " bytes spill stores"),
                          .spill_load_bytes = most_of(start, end, " bytes spill loads"),
                          .stack_bytes = most_of(start, end, " bytes stack frame")};
}

/* C++ spells each integer of a template as "Li", its digits and "E". */
void rf_cuda_describe_arguments(const rf_cuda_binary *binary, rf_kernel_facts *facts) {
    static const char *const kinds[] = {"another type", "float", "double", "int", "long"};
    for (const char *at = binary->signature; (at = strstr(at, "Li")); facts->argument_count++) {
        at += strlen("Li");
        const size_t code = strtoul(at, nullptr, 10);
        if (facts->argument_count >= RF_MAX_ARGUMENTS)
            continue;
        rf_argument_facts *argument = &facts->arguments[facts->argument_count];
        argument->bytes = code / 10;
        argument->placement = argument->bytes ? RF_SCALAR
                              : binary->local_arguments >> facts->argument_count & 1
                                  ? RF_LOCAL_ARRAY
                                  : RF_VECTOR;
        snprintf(argument->type, sizeof argument->type, "%s", kinds[code % 10 % RF_COUNT(kinds)]);
    }
}
