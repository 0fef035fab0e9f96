/* The fields of Hopper's machine instructions that patching needs. NVIDIA does not document them:
 * they are read off nvdisasm's listings, and tests/platforms/test_rewriting.c holds them to those.
 */
#ifndef RF_CUDA_SASS_H
#define RF_CUDA_SASS_H

#include <stddef.h>
#include <stdint.h>

constexpr int RF_PATCHED_CAPABILITY = 90;

typedef struct rf_instruction {
    uint32_t opcode : 9, form : 3, predicate : 4, target : 8, a : 8;
    uint32_t immediate; /* or register b, in its lowest byte */
    uint32_t c : 8, modifiers : 24;
    uint32_t more_modifiers : 9;
    uint32_t stall : 4;       /* cycles until the warp's next instruction */
    uint32_t keeps_turn : 1;  /* or else it yields to another warp */
    uint32_t write_fence : 3; /* the scoreboards that count it, until it has written and read */
    uint32_t read_fence : 3;
    uint32_t waits : 6; /* a bit for each scoreboard that must first be at 0 */
    uint32_t reuse : 4; /* operands that it leaves in a cache for the next one */
    uint32_t : 2;
} rf_instruction;

static_assert(sizeof(rf_instruction) == 16, "bit-fields must be packed from the lowest bit up");

constexpr int RF_FENCES = 6;
constexpr int RF_NO_FENCE = 7;
constexpr int RF_ALWAYS = 7;
constexpr int RF_ZERO_REGISTER = 255;
constexpr int RF_LONGEST_STALL = 15;

typedef enum rf_opcode {
    RF_MOV = 0x002,
    RF_SEL = 0x007,
    RF_FSEL = 0x008,
    RF_ISETP = 0x00c,
    RF_IADD3 = 0x010,
    RF_LEA = 0x011,
    RF_LOP3 = 0x012,
    RF_SHF = 0x019,
    RF_FMUL = 0x020,
    RF_FADD = 0x021,
    RF_FFMA = 0x023,
    RF_IMAD = 0x024,
    RF_IMAD_WIDE = 0x025,
    RF_NOP = 0x118,
    RF_DEPBAR = 0x11a,
    RF_FIRST_CONTROL = 0x140,
    RF_BSYNC = 0x141,
    RF_BREAK = 0x142,
    RF_CALL = 0x144,
    RF_BSSY = 0x145,
    RF_YIELD = 0x146,
    RF_BRA = 0x147,
    RF_BRX = 0x149,
    RF_EXIT = 0x14d,
    RF_RET = 0x150,
    RF_LAST_CONTROL = 0x15f,
    RF_LDG = 0x181,
    RF_LDS = 0x184
} rf_opcode;

constexpr int RF_IMMEDIATE_FORM = 4;
constexpr int RF_ONE_WORD = 0x8; /* a load's modifiers */

/* target = a · immediate + c */
static inline bool rf_is_term(const rf_instruction *i) {
    return i->opcode == RF_FFMA && i->form == RF_IMMEDIATE_FORM;
}

/* Of BRA and BSSY, in instructions from the next one. BRA counts words, whose lowest 8 bits are
 * apart. */
static inline long rf_branch_distance(const rf_instruction *i) {
    const long high = (int32_t)i->immediate >> 2;
    return (i->opcode == RF_BRA ? high * 256 + i->target : high) / 4;
}

static inline rf_instruction rf_plain_instruction(rf_opcode opcode) {
    return (rf_instruction){opcode, RF_IMMEDIATE_FORM, RF_ALWAYS, .write_fence = RF_NO_FENCE,
                            .read_fence = RF_NO_FENCE};
}

static inline rf_instruction rf_jump_over(size_t instructions) {
    rf_instruction jump = rf_plain_instruction(RF_BRA);
    jump.target = 4 * instructions & 0xff;
    jump.immediate = (uint32_t)(4 * instructions >> 8 << 2);
    jump.modifiers = RF_ALWAYS << 15;
    jump.stall = 6;
    jump.keeps_turn = 1;
    return jump;
}

/* The scoreboard of which a DEPBAR awaits a count other than 0. */
static inline unsigned rf_counted_fence(const rf_instruction *i) {
    return i->immediate >> 12 & 7;
}

#endif
