#include "host/conv/terms.h"

#include "cl-kernels/markers.h"

#include <stdlib.h>

/* The filters and channels of one unit of work. */
typedef struct unit {
    int first_filter, filters;
    int first_channel, channels;
    size_t first_place; /* of its first channel, in the stage */
} unit;

/* `share` numbers a tile's blocks of filters, slice by slice. */
static unit unit_at(const rf_layer *l, const rf_conv_scheme *s, const rf_blocking *b, int tile,
                    int share, int step) {
    const int own_channel = share / s->down * s->depth;
    unit u = {.first_filter = (tile * s->down + share % s->down) * s->filters,
              .first_channel = step * b->step + own_channel,
              .first_place = b->stage_weights + own_channel * b->spans.span};
    u.filters = RF_MIN(s->filters, l->out_channels - u.first_filter);
    u.channels = RF_MIN(s->depth, l->in_channels - u.first_channel);
    return u;
}

static const float *kernel_at(const rf_layer *l, unit u, int filter, int channel) {
    return l->weights +
           ((size_t)(u.first_filter + filter) * l->in_channels + u.first_channel + channel) *
               rf_taps(l);
}

static size_t place_of(const rf_blocking *b, unit u, int channel, int tap) {
    return u.first_place + channel * b->spans.span + rf_tap_distance(&b->layer, &b->spans, tap);
}

static int filter_tiles(const rf_layer *l, const rf_conv_scheme *s) {
    return (int)rf_divide_up(l->out_channels, (size_t)s->filters * s->down);
}

static void put_word(float *to, size_t word) {
    memcpy(to, &(uint32_t){(uint32_t)word}, sizeof *to);
}

/* A bit for each of up to 64 weights that is not zero. Zeros come at random, so no branch tests
 * them. */
static uint64_t non_zero_bits(const float *weights, size_t count) {
    uint8_t flags[64] = {};
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        flags[i] = weights[i] != 0;
    for (size_t i = 0; i < count; i += 8) {
        uint64_t eight;
        memcpy(&eight, flags + i, sizeof eight);
        bits |= eight * 0x0102040810204080U >> 56 << i;
    }
    return bits;
}

/* Gives the count of its entries. `places` has each term's, from the unit's first. */
static size_t write_list(const rf_layer *l, unit u, int filter, const uint32_t *places,
                         float *list) {
    const size_t terms = (size_t)u.channels * rf_taps(l);
    const float *weights = kernel_at(l, u, filter, 0);
    size_t count = 0;
    for (size_t first = 0; first < terms; first += 64) {
        for (uint64_t bits = non_zero_bits(weights + first, RF_MIN(terms - first, 64)); bits;
             bits &= bits - 1) {
            const size_t term = first + (size_t)__builtin_ctzll(bits);
            put_word(&list[2 * count], sizeof(float) * (u.first_place + places[term]));
            list[2 * count++ + 1] = weights[term];
        }
    }
    return count;
}

rafter_status rf_write_lists(const rf_layer *l, const rf_conv_scheme *s, const rf_blocking *b,
                             float *lists) {
    const int shares = s->down * s->split;
    const int taps = rf_taps(l);
    const int terms = RF_MIN(s->depth, l->in_channels) * taps;
    uint32_t *places = malloc(terms * sizeof *places);
    if (!places)
        return RF_OUT_OF_MEMORY();
    for (int term = 0; term < terms; term++)
        places[term] = (uint32_t)place_of(b, (unit){}, term / taps, term % taps);
    for (int i = 0; i < filter_tiles(l, s) * b->steps; i++) {
        float *stage = lists + i * b->stage_weights;
        size_t pairs = rf_divide_up((size_t)shares * s->filters, 4);
        for (int share = 0; share < shares; share++) {
            const unit u = unit_at(l, s, b, i / b->steps, share, i % b->steps);
            for (int filter = 0; u.channels > 0 && filter < u.filters; filter++) {
                const size_t count = write_list(l, u, filter, places, stage + 4 * pairs);
                put_word(&stage[share * s->filters + filter], RF_LIST_HEAD(pairs, count));
                pairs += rf_divide_up(count, 2);
            }
        }
    }
    free(places);
    return RAFTER_OK;
}

/* Code */

typedef struct coder {
    FILE *out;
    const rf_conv_scheme *scheme;
    bool in_ptx;
    const float *first_weight; /* from which markers count; null for values */
} coder;

/* In PTX, the operands are the sums, the unit's number and the corners. */
static void write_read(const coder *c, size_t place) {
    const rf_conv_scheme *s = c->scheme;
    if (!c->in_ptx)
        fprintf(c->out, "READ(%zu)", place);
    for (int p = 0; c->in_ptx && p < s->pixels; p++)
        fprintf(c->out, "ld.shared.f32 x%d,[%%%d+%zu];\\n", p, s->filters * s->pixels + 1 + p,
                place * sizeof(float));
}

static void write_term(const coder *c, int filter, const float *weight) {
    const rf_conv_scheme *s = c->scheme;
    uint32_t bits;
    memcpy(&bits, weight, sizeof bits);
    if (c->first_weight)
        bits = RF_MARKER((uint32_t)(weight - c->first_weight));
    if (!c->in_ptx)
        fprintf(c->out, "TERM(%d,0x%08Xu)", filter, bits);
    for (int p = 0; c->in_ptx && p < s->pixels; p++)
        fprintf(c->out, "fma.rn.f32 %%%d,x%d,0f%08X,%%%d;%s\\n", p * s->filters + filter, p, bits,
                p * s->filters + filter, c->first_weight ? RF_TERM_TAG : "");
}

static void write_unit(const coder *c, const rf_layer *l, const rf_blocking *b, unit u) {
    for (int channel = 0; channel < u.channels; channel++) {
        for (int tap = 0; tap < rf_taps(l); tap++) {
            bool is_read = false;
            for (int filter = 0; filter < u.filters; filter++) {
                const float *weight = kernel_at(l, u, filter, channel) + tap;
                if (*weight == 0)
                    continue;
                if (!is_read)
                    write_read(c, place_of(b, u, channel, tap));
                is_read = true;
                write_term(c, filter, weight);
            }
        }
    }
}

static void open_ptx(FILE *out, const rf_conv_scheme *s, int units) {
    fputs("#define SUM_OPERANDS(sums)", out);
    for (int i = 0; i < s->filters * s->pixels; i++)
        fprintf(out, "%c\"+f\"(sums[%d])", i ? ',' : ' ', i);
    fputs("\n#define CORNER_OPERANDS(stage, corners)", out);
    for (int p = 0; p < s->pixels; p++)
        fprintf(out, "%c\"r\"(stage + 4 * corners[%d])", p ? ',' : ' ', p);
    fprintf(out, "\n#define UNITS_IN_PTX \"{.reg .f32 x<%d>;\\nunits: .branchtargets", s->pixels);
    for (int i = 0; i < units; i++)
        fprintf(out, "%cunit%d", i ? ',' : ' ', i);
    fprintf(out, ";\\nbrx.idx.uni %%%d,units;\\n", s->filters * s->pixels);
}

void rf_define_units(FILE *out, const rf_layer *l, const rf_conv_scheme *s, const rf_blocking *b,
                     rf_language language, bool has_markers) {
    const coder c = {out, s, language == RF_CUDA_CPP, has_markers ? l->weights : nullptr};
    const int shares = s->down * s->split;
    const int units = filter_tiles(l, s) * shares * b->steps;
    if (c.in_ptx)
        open_ptx(out, s, units);
    else
        fputs("#define UNITS", out);
    for (int i = 0; i < units; i++) {
        fprintf(out, c.in_ptx ? "unit%d:\\n" : " case %d:", i);
        write_unit(&c, l, b,
                   unit_at(l, s, b, i / b->steps / shares, i / b->steps % shares, i % b->steps));
        fputs(c.in_ptx ? "bra.uni done;\\n" : "break;", out);
    }
    fputs(c.in_ptx ? "done:}\"\n" : "\n", out);
}
