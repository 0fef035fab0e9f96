/* Early stages written out as straight code: offsets, weights and thresholds become operands, and
 * corners that a feature's rectangles share are read once. */
#include "host/cascade/source.h"

#include "host/cascade/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct term {
    rf_point corner;
    int factor;
} term;

static void write_real(FILE *out, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    fprintf(out, "as_float(0x%08xu)", bits);
}

/* Whether every product and sum is an integer under 2^24, so that f32 rounds none of them. */
static bool is_integral(const rf_feature *feature) {
    double largest = 0;
    for (size_t i = 0; i < RF_COUNT(feature->rectangles); i++) {
        const rf_rectangle *r = &feature->rectangles[i];
        if (r->weight != rintf(r->weight))
            return false;
        largest += (double)fabsf(r->weight) * 255 * RF_MAX(r->width * r->height, 1) *
                   (feature->tilted ? 2 : 1);
    }
    return largest < 1 << 24;
}

static size_t add_terms(term *terms, size_t count, const rf_rectangle *rectangle, bool tilted,
                        int weight) {
    rf_point corners[4];
    rf_corners(rectangle, tilted, corners);
    for (int c = 0; c < 4; c++) {
        size_t i = 0;
        while (i < count &&
               (terms[i].corner.x != corners[c].x || terms[i].corner.y != corners[c].y))
            i++;
        if (i == count)
            terms[count++] = (term){corners[c], 0};
        terms[i].factor += c == 0 || c == 3 ? weight : -weight;
    }
    return count;
}

/* Terms of the same size share one multiplication. */
static void write_terms(FILE *out, term *terms, size_t count, bool tilted) {
    fputs("REAL((uintv)0", out);
    for (size_t first = 0; first < count; first++) {
        const int size = abs(terms[first].factor);
        if (size == 0)
            continue;
        fprintf(out, " + %du * (", size);
        for (term *t = terms + first; t < terms + count; t++) {
            if (abs(t->factor) != size)
                continue;
            fprintf(out, "%c%s(%d, %d)", t->factor < 0 ? '-' : '+', tilted ? "TILTED" : "AT",
                    t->corner.x, t->corner.y);
            t->factor = 0;
        }
        fputs(")", out);
    }
    fputs(")", out);
}

static void write_haar_value(FILE *out, const rf_feature *feature) {
    const rf_rectangle *rectangles = feature->rectangles;
    term terms[4 * RF_COUNT(feature->rectangles)];
    if (is_integral(feature)) {
        size_t count = 0;
        for (size_t i = 0; i < RF_COUNT(feature->rectangles); i++)
            count =
                add_terms(terms, count, &rectangles[i], feature->tilted, (int)rectangles[i].weight);
        write_terms(out, terms, count, feature->tilted);
        return;
    }
    for (size_t i = 0; i < RF_COUNT(feature->rectangles); i++) {
        fputs(i ? " + " : "", out);
        write_real(out, rectangles[i].weight);
        fputs(" * ", out);
        write_terms(out, terms, add_terms(terms, 0, &rectangles[i], feature->tilted, 1),
                    feature->tilted);
    }
}

static void write_haar_test(FILE *out, const rf_node *node) {
    fputs("haar_left(window, ", out);
    write_haar_value(out, &node->feature);
    fputs(", ", out);
    write_real(out, node->threshold);
    fputs(")", out);
}

static void write_lbp_test(FILE *out, const rf_node *node) {
    const rf_rectangle *cell = node->feature.rectangles;
    fprintf(out, "lbp_left(window, GRID_COLUMNS(%d, %d), GRID_ROWS(%d, %d), (uint8)(", cell->x,
            cell->width, cell->y, cell->height);
    for (size_t i = 0; i < RF_COUNT(node->set); i++)
        fprintf(out, "%s0x%xu", i ? ", " : "", node->set[i]);
    fputs("))", out);
}

static void write_tree(FILE *out, const rafter_cascade *cascade, const rf_scores *scores,
                       const rf_tree *tree) {
    const bool is_stump = tree->node_count == 1;
    fputs(is_stump ? "" : "    at = 0;\n", out);
    for (size_t i = 0; i < tree->node_count; i++) {
        const rf_node *node = &cascade->nodes.items[tree->first_node + i];
        const rf_score gain = scores->gains[tree->first_node + i];
        if (is_stump)
            fputs("    gain_where(", out);
        else
            fprintf(out, "    visit_node(&at, %zu, %d, %d, ", i, node->child[RF_LEFT],
                    node->child[RF_RIGHT]);
        (cascade->is_lbp ? write_lbp_test : write_haar_test)(out, node);
        fprintf(out, ", &score, 0x%xu, 0x%xu);\n", gain.high, gain.low);
    }
}

void rf_write_stages(FILE *out, const rafter_cascade *cascade, const rf_scores *scores, int count) {
    fputs("#line 1 \"compiled stages\"\n", out);
    for (int s = 0; s < count; s++) {
        const rf_stage *stage = &cascade->stages.items[s];
        fprintf(out,
                "INLINE Score compiled_stage_%d(Window window, uint step) {\n"
                "    Score score = make_score(0x%xu, 0x%xu);\n%s",
                s, scores->stages[s].start.high, scores->stages[s].start.low,
                stage->node_count > stage->tree_count ? "    intv at;\n" : "");
        size_t order[RF_MAX_COMPILED_NODES];
        rf_order_trees(cascade, stage, order);
        for (size_t t = 0; t < stage->tree_count; t++)
            write_tree(out, cascade, scores, &cascade->trees.items[stage->first_tree + order[t]]);
        fputs("    return score;\n}\n", out);
    }
    fputs("#define FOR_LATER_COMPILED_STAGES(X)", out);
    for (int s = 1; s < count; s++)
        fprintf(out, " X(%d)", s);
    fputs("\n", out);
}
