#include "platforms/cuda/stretch.h"

#include "base/array.h"

constexpr int LEAST_WORTH_A_JUMP = 8;
constexpr int REGISTERS = 256;
constexpr int WIDEST_OPERAND = 4;

bool rf_can_move(const rf_instruction *instruction) {
    static const rf_opcode plain[] = {RF_FFMA, RF_LDS,  RF_LDG,  RF_FADD,  RF_FMUL,
                                      RF_MOV,  RF_SEL,  RF_FSEL, RF_ISETP, RF_IADD3,
                                      RF_LEA,  RF_LOP3, RF_SHF,  RF_IMAD,  RF_IMAD_WIDE};
    for (size_t i = 0; i < RF_COUNT(plain); i++)
        if (instruction->opcode == plain[i])
            return true;
    return false;
}

static bool loads_one_word(const rf_instruction *i) {
    return i->opcode == RF_LDS && i->predicate == RF_ALWAYS && i->modifiers == RF_ONE_WORD;
}

/* Of other instructions, any field may name the first of several registers. */
static void note_reads(const rf_instruction *i, bool is_dead[REGISTERS]) {
    const unsigned fields[] = {i->a, i->c, i->target, i->immediate & 0xff};
    const size_t count = loads_one_word(i) ? 1 : rf_is_term(i) ? 2 : RF_COUNT(fields);
    const unsigned width = count < RF_COUNT(fields) || i->opcode == RF_FSEL ? 1 : WIDEST_OPERAND;
    for (size_t field = 0; field < count; field++)
        for (unsigned r = fields[field]; r < RF_MIN(fields[field] + width, REGISTERS); r++)
            is_dead[r] = false;
}

/* From the end, where every register may be needed. The first load stays to stand in for later
 * ones. */
static void flag_idle_loads(const rf_instruction *code, bool *is_idle, size_t count,
                            unsigned counted_fences) {
    bool is_dead[REGISTERS] = {};
    size_t first_load = 0;
    while (first_load < count && code[first_load].opcode != RF_LDS)
        first_load++;
    for (size_t at = count; at-- > first_load + 1;) {
        const rf_instruction *i = &code[at];
        if (loads_one_word(i)) {
            is_idle[at] = is_dead[i->target] && i->read_fence == RF_NO_FENCE &&
                          !(counted_fences >> i->write_fence & 1);
            is_dead[i->target] = true;
        }
        if (!is_idle[at])
            note_reads(i, is_dead);
    }
}

typedef struct shortener {
    rf_instruction *code;
    size_t kept;
    rf_instruction *last_load;
    unsigned waits; /* of the instructions that went, since the last one that stayed */
    unsigned stand_ins[RF_FENCES]; /* what to await too, with each scoreboard */
} shortener;

/* No two instructions come closer in time than they were, up to the longest stall, which is above
 * any fixed latency. Other warps use those cycles. */
static void take_over_time(shortener *s, const rf_instruction *gone) {
    rf_instruction *before = &s->code[s->kept - 1];
    const unsigned stall = RF_MIN((unsigned)before->stall + gone->stall, RF_LONGEST_STALL);
    before->stall = stall & RF_LONGEST_STALL;
    before->keeps_turn = 0;
    for (; before > s->code && before->opcode != RF_FFMA; before--)
        before->reuse = 0;
    before->reuse = 0;
}

/* Loads end in order, so whoever awaited this one may have counted on all before it. */
static void take_over_fence(shortener *s, const rf_instruction *gone) {
    if (gone->write_fence == RF_NO_FENCE)
        return;
    if (s->last_load->write_fence == RF_NO_FENCE)
        s->last_load->write_fence = gone->write_fence;
    s->stand_ins[gone->write_fence] |= 1U << s->last_load->write_fence;
}

static void await(shortener *s, unsigned waits) {
    s->waits |= waits;
    for (unsigned fence = 0; waits >> fence; fence++) {
        if (waits >> fence & 1) {
            s->waits |= s->stand_ins[fence];
            s->stand_ins[fence] = 0;
        }
    }
}

static void keep(shortener *s, rf_instruction instruction) {
    instruction.waits = s->waits & ((1U << RF_FENCES) - 1);
    s->waits = 0;
    if (instruction.opcode == RF_LDS)
        s->last_load = &s->code[s->kept];
    s->code[s->kept++] = instruction;
}

void rf_shorten_stretch(rf_instruction *code, bool *is_idle, size_t count,
                        unsigned counted_fences) {
    size_t idle = 0;
    is_idle[0] = false; /* which nothing could take the time of */
    for (size_t at = 0; at < count; at++)
        idle += is_idle[at];
    if (idle < LEAST_WORTH_A_JUMP)
        return;
    flag_idle_loads(code, is_idle, count, counted_fences);
    shortener s = {.code = code};
    for (size_t at = 0; at < count; at++) {
        const rf_instruction instruction = code[at];
        await(&s, instruction.waits);
        if (!is_idle[at]) {
            keep(&s, instruction);
            continue;
        }
        take_over_time(&s, &instruction);
        take_over_fence(&s, &instruction);
    }
    for (int fence = 0; fence < RF_FENCES; fence++)
        s.waits |= s.stand_ins[fence];
    take_over_time(&s, &(rf_instruction){.stall = 1}); /* a scoreboard needs two cycles to count */
    keep(&s, rf_jump_over(count - s.kept - 1));
    while (s.kept < count)
        keep(&s, rf_plain_instruction(RF_NOP));
}
