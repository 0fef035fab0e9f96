/* Runs a stretch of Hopper's code on the host, and fails the test where it would race on the GPU.
 */
#ifndef TEST_MACHINE_H
#define TEST_MACHINE_H

#include "platforms/cuda/sass.h"

typedef struct machine {
    float registers[RF_ZERO_REGISTER + 1];
    size_t terms, loads; /* that it ran */
} machine;

/* Registers and shared memory start with numbers that follow from their addresses. Instructions
 * other than terms, loads from shared memory and the final jump only take their time. */
machine run_stretch(const rf_instruction *code, size_t count);

#endif
