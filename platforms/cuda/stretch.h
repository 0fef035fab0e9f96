/* Removing terms from a stretch of machine code, which is entered only at its start and has no
 * branch. */
#ifndef RF_CUDA_STRETCH_H
#define RF_CUDA_STRETCH_H

#include "platforms/cuda/sass.h"

/* Whether it does the same at any address, and no table of the cubin names it. */
bool rf_can_move(const rf_instruction *instruction);

/* Takes out the terms that are flagged in `is_idle`, and the loads from shared memory that only
 * they needed, which it flags too. The rest move up, and end in a jump to the end of the stretch,
 * so that no other address changes. `counted_fences` has a bit for each scoreboard whose count
 * matters. */
void rf_shorten_stretch(rf_instruction *code, bool *is_idle, size_t count, unsigned counted_fences);

#endif
