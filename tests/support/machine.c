#include "tests/support/machine.h"

#include "tests/support/fixtures.h"

#include <math.h>

constexpr int TERM_LATENCY = 4;

/* Loads are numbered from 1. Each takes as long as it may: until a scoreboard says that it, or a
 * later one, has ended. */
typedef struct timing {
    long now, ready[RF_ZERO_REGISTER + 1];
    size_t ended, filler[RF_ZERO_REGISTER + 1], counted[RF_NO_FENCE + 1];
} timing;

static float number_for(uint32_t address) {
    return (float)(address * 2654435761U >> 20) / 2048 - 1;
}

static float read_register(const machine *m, const timing *t, unsigned number) {
    if (t->filler[number] > t->ended || t->ready[number] > t->now)
        ck_abort_msg("R%u is read too early, in cycle %ld", number, t->now);
    return m->registers[number];
}

static void run_term(machine *m, timing *t, const rf_instruction *i) {
    float constant;
    memcpy(&constant, &i->immediate, sizeof constant);
    if (t->filler[i->target] > t->ended)
        ck_abort_msg("R%u is written before a load into it has ended", i->target);
    m->registers[i->target] = fmaf(read_register(m, t, i->a), constant, read_register(m, t, i->c));
    t->ready[i->target] = t->now + TERM_LATENCY;
    m->terms++;
}

machine run_stretch(const rf_instruction *code, size_t count) {
    machine m = {};
    timing t = {};
    for (uint32_t r = 0; r < RF_ZERO_REGISTER; r++)
        m.registers[r] = number_for(r);
    for (const rf_instruction *i = code; i < code + count; t.now += i++->stall) {
        for (int fence = 0; fence < RF_FENCES; fence++)
            if (i->waits >> fence & 1)
                t.ended = RF_MAX(t.ended, t.counted[fence]);
        if (i->opcode == RF_BRA) {
            ck_assert_int_eq(i + 1 + rf_branch_distance(i) - code, count);
            break;
        }
        if (rf_is_term(i))
            run_term(&m, &t, i);
        if (i->opcode == RF_LDS) {
            m.registers[i->target] = number_for(i->immediate + i->a);
            t.filler[i->target] = t.counted[i->write_fence] = ++m.loads;
        }
    }
    return m;
}
